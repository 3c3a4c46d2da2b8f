#include "core/kernels/lines/gaussian_taps.h"

#include <cmath>
#include <numbers>
#include <numeric>

#include "core/kernels/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/lines/gaussian_taps.cc"
#include "hwy/foreach_target.h"
// Below foreach_target.h, so that each target gets its own copy.
#include "core/kernels/simd_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace kerneltd::HWY_NAMESPACE {

// The density of deviation `width`, at `count` nodes from `offset` on, with `excess` of its
// variance taken out by `terms` terms of the series in the Hermite functions H:
//
//   sum over m of (-excess / 2)^m / m! * H_2m(x / width) / width.
//
// Each derivative raises the functions' order by one. It writes whole vectors.
void FillTaps(double offset, int count, double width, double excess, int terms,
              std::span<double* const> derivatives) {
  const hn::CappedTag<double, GaussianTaps::kPadding> d;
  const double per_width = 1 / width;
  const auto peak = hn::Set(d, per_width * std::numbers::inv_sqrtpi / std::numbers::sqrt2);
  for (int node = 0; node < count; node += static_cast<int>(hn::Lanes(d))) {
    const auto u = hn::Mul(hn::Iota(d, offset + node), hn::Set(d, per_width));
    auto even = hn::Mul(peak, FastExp(d, hn::Mul(hn::Mul(u, u), hn::Set(d, -0.5))));
    auto odd = hn::Mul(u, even);
    auto value = hn::Zero(d);
    auto slope = value;
    auto bend = value;
    double factor = 1;
    for (int order = 0; order < 2 * terms; order += 2) {
      value = hn::MulAdd(hn::Set(d, factor), even, value);
      slope = hn::MulAdd(hn::Set(d, factor * per_width), odd, slope);
      even = hn::MulSub(u, odd, hn::Mul(hn::Set(d, order + 1), even));
      odd = hn::MulSub(u, even, hn::Mul(hn::Set(d, order + 2), odd));
      bend = hn::MulAdd(hn::Set(d, factor * per_width * per_width), even, bend);
      factor *= -excess / (order + 2);
    }
    hn::StoreU(value, d, derivatives[0] + node);
    if (derivatives.size() > 1) hn::StoreU(slope, d, derivatives[1] + node);
    if (derivatives.size() > 2) hn::StoreU(bend, d, derivatives[2] + node);
  }
}

// Four vectors at a time hide the latency of their sums. Those that would pass the end are moved
// back, and overlap.
template <class D>
HWY_INLINE void SumStrided(D d, std::span<const double> taps, const double* values, size_t stride,
                           std::span<double> sums) {
  const size_t lanes = hn::Lanes(d);
  const size_t last = sums.size() - lanes;
  for (size_t start = 0; start < sums.size(); start += 4 * lanes) {
    const auto place = [&](size_t vector) { return HWY_MIN(start + vector * lanes, last); };
    const std::array<size_t, 4> at = {place(0), place(1), place(2), place(3)};
    auto first = hn::Zero(d);
    auto second = first;
    auto third = first;
    auto fourth = first;
    const double* row = values;
    for (const double tap : taps) {
      const auto factor = hn::Set(d, tap);
      first = hn::MulAdd(factor, hn::LoadU(d, row + at[0]), first);
      second = hn::MulAdd(factor, hn::LoadU(d, row + at[1]), second);
      third = hn::MulAdd(factor, hn::LoadU(d, row + at[2]), third);
      fourth = hn::MulAdd(factor, hn::LoadU(d, row + at[3]), fourth);
      row += stride;
    }
    hn::StoreU(first, d, sums.data() + at[0]);
    hn::StoreU(second, d, sums.data() + at[1]);
    hn::StoreU(third, d, sums.data() + at[2]);
    hn::StoreU(fourth, d, sums.data() + at[3]);
  }
}

void SumMany(std::span<const double> taps, const double* values, size_t stride,
             std::span<double> sums) {
  const hn::ScalableTag<double> d;
  if (sums.size() >= hn::Lanes(d)) return SumStrided(d, taps, values, stride, sums);
  SumStrided(hn::CappedTag<double, 1>(), taps, values, stride, sums);
}

double SumOne(std::span<const double> taps, const double* values) {
  const hn::ScalableTag<double> d;
  auto sums = hn::Zero(d);
  size_t k = 0;
  for (; k + hn::Lanes(d) <= taps.size(); k += hn::Lanes(d)) {
    sums = hn::MulAdd(hn::LoadU(d, taps.data() + k), hn::LoadU(d, values + k), sums);
  }
  double rest = 0;
  for (; k < taps.size(); ++k) rest += taps[k] * values[k];
  return hn::GetLane(hn::SumOfLanes(d, sums)) + rest;
}

}  // namespace kerneltd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kerneltd {
namespace {

// The taps of a density this wide sum to 1 within 5e-7.
constexpr double kNarrowest = 0.88;
// A narrower one is made from a density of this deviation, whose series has these terms and dies
// out within this many nodes.
constexpr double kFilterWidth = 1.45;
constexpr int kFilterTerms = 10;
constexpr double kFilterHalfWidth = 11;

}  // namespace

HWY_EXPORT(FillTaps);
HWY_EXPORT(SumMany);
HWY_EXPORT(SumOne);

double GaussianTaps::HalfWidth(double deviation, double reach) {
  return deviation < kNarrowest ? kFilterHalfWidth : reach * deviation;
}

void GaussianTaps::Set(double centre, double deviation, double reach, int derivatives) {
  const double half_width = HalfWidth(deviation, reach);
  first_ = static_cast<int>(std::ceil(centre - half_width));
  count_ = static_cast<int>(std::floor(centre + half_width)) - first_ + 1;
  std::array<double*, kMostDerivatives + 1> rows = {};
  for (int order = 0; order <= derivatives; ++order) {
    taps_[order].resize(count_ + kPadding);
    rows[order] = taps_[order].data();
  }
  const bool is_narrow = deviation < kNarrowest;
  const double width = is_narrow ? kFilterWidth : deviation;
  HWY_DYNAMIC_DISPATCH(FillTaps)(
      first_ - centre, count_, width, 1 - deviation * deviation / (width * width),
      is_narrow ? kFilterTerms : 1, std::span(rows).first(derivatives + 1));
  // A constant must have no derivatives, however the tails were cut off.
  for (int order = 1; order <= derivatives; ++order) {
    const double total = std::reduce(rows[order], rows[order] + count_);
    for (int k = 0; k < count_; ++k) rows[order][k] -= total * rows[0][k];
  }
}

void ApplyTaps(std::span<const double> taps, const double* values, size_t stride,
               std::span<double> sums) {
  HWY_DYNAMIC_DISPATCH(SumMany)(taps, values, stride, sums);
}

double ApplyTaps(std::span<const double> taps, const double* values) {
  return HWY_DYNAMIC_DISPATCH(SumOne)(taps, values);
}

}  // namespace kerneltd
#endif  // HWY_ONCE
