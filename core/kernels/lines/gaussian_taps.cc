#include "core/kernels/lines/gaussian_taps.h"

#include <cmath>
#include <numbers>

#include "core/linalg/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/lines/gaussian_taps.cc"
#include "hwy/foreach_target.h"
// Below foreach_target.h, so that each target gets its own copy.
#include "core/linalg/simd_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace kerneltd::HWY_NAMESPACE {

// The density of deviation `width`, at `count` nodes from `offset` on, with `excess` of its
// variance taken out by `terms` terms of the series in the Hermite functions H:
//
//   sum over m of (-excess / 2)^m / m! * H_2m(x / width) / width.
//
// Each derivative raises the functions' order by one.
void FillTaps(double offset, int count, double mass, double width, double excess, int terms,
              int derivatives, size_t row_size, double* rows) {
  const hn::CappedTag<double, 8> d;
  const double per_width = 1 / width;
  const auto peak = hn::Set(d, mass * per_width * std::numbers::inv_sqrtpi / std::numbers::sqrt2);
  auto slopes = hn::Zero(d);
  auto bends = slopes;
  for (size_t node = 0; node < row_size; node += hn::Lanes(d)) {
    const auto places = hn::Add(hn::Iota(d, 0), hn::Set(d, static_cast<double>(node)));
    const auto u = hn::Mul(hn::Add(places, hn::Set(d, offset)), hn::Set(d, per_width));
    const auto density = hn::Mul(peak, FastExp(d, hn::Mul(hn::Mul(u, u), hn::Set(d, -0.5))));
    auto value = hn::IfThenElseZero(hn::Lt(places, hn::Set(d, count)), density);
    auto slope = hn::Mul(u, value);
    auto bend = hn::MulSub(u, slope, value);
    auto odd = slope;
    auto even = bend;
    double factor = 1;
    for (int order = 2; order < 2 * terms; order += 2) {
      factor *= -excess / order;
      value = hn::MulAdd(hn::Set(d, factor), even, value);
      odd = hn::MulSub(u, even, hn::Mul(hn::Set(d, order), odd));
      slope = hn::MulAdd(hn::Set(d, factor), odd, slope);
      even = hn::MulSub(u, odd, hn::Mul(hn::Set(d, order + 1), even));
      bend = hn::MulAdd(hn::Set(d, factor), even, bend);
    }
    hn::StoreU(value, d, rows + node);
    if (derivatives > 0) hn::StoreU(slope, d, rows + row_size + node);
    if (derivatives > 1) hn::StoreU(bend, d, rows + 2 * row_size + node);
    slopes = hn::Add(slopes, slope);
    bends = hn::Add(bends, bend);
  }
  // A constant must have no derivatives, however the tails were cut off.
  for (int order = 1; order <= derivatives; ++order) {
    const auto total = hn::Div(hn::SumOfLanes(d, order == 1 ? slopes : bends), hn::Set(d, mass));
    const auto scale = hn::Set(d, order == 1 ? per_width : per_width * per_width);
    double* row = rows + order * row_size;
    for (size_t node = 0; node < row_size; node += hn::Lanes(d)) {
      const auto tap = hn::NegMulAdd(total, hn::LoadU(d, rows + node), hn::LoadU(d, row + node));
      hn::StoreU(hn::Mul(tap, scale), d, row + node);
    }
  }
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

GaussianTaps::GaussianTaps(double deviation, double reach, double mass)
    : deviation_(deviation),
      half_width_(deviation < kNarrowest ? kFilterHalfWidth : reach * deviation),
      mass_(mass) {}

GaussianTaps::Span GaussianTaps::Write(double centre, int derivatives, double* rows) const {
  const double first = std::ceil(centre - half_width_);
  const int count = static_cast<int>(std::floor(centre + half_width_) - first) + 1;
  const Span span = {static_cast<int>(first), count < most() ? count : most()};
  const bool is_narrow = deviation_ < kNarrowest;
  const double width = is_narrow ? kFilterWidth : deviation_;
  const double excess = 1 - deviation_ * deviation_ / (width * width);
  HWY_DYNAMIC_DISPATCH(FillTaps)(first - centre, span.count, mass_, width, excess,
                                 is_narrow ? kFilterTerms : 1, derivatives, row_size(), rows);
  return span;
}

}  // namespace kerneltd
#endif  // HWY_ONCE
