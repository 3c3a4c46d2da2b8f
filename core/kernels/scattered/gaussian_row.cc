#include "core/kernels/scattered/gaussian_row.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/linalg/simd_targets.h"
#include "core/support/mean.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/scattered/gaussian_row.cc"
#include "hwy/foreach_target.h"
// This must follow foreach_target.h.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace kerneltd::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::ScalableTag<float>;
using Vector = hn::Vec<Tag>;

// 2^x for x up to about 0. It stops at 2^-40, so that no product of two is subnormal.
HWY_INLINE Vector PowerOfTwo(Vector x) {
  const Tag d;
  // Adding this rounds to a whole number and leaves it, biased as an exponent, in the low bits.
  const Vector rounder = hn::Set(d, 0x1.8p23F + 127);
  x = hn::Max(x, hn::Set(d, -40.0F));
  const Vector biased = hn::Add(x, rounder);
  const Vector rest = hn::Sub(x, hn::Sub(biased, rounder));
  // The Chebyshev interpolant of 2^rest, within a half of zero.
  Vector sum = hn::MulAdd(rest, hn::Set(d, 0.009666368F), hn::Set(d, 0.05592198F));
  sum = hn::MulAdd(rest, sum, hn::Set(d, 0.2402235F));
  sum = hn::MulAdd(rest, sum, hn::Set(d, 0.6931210F));
  sum = hn::MulAdd(rest, sum, hn::Set(d, 1.0F));
  return hn::Mul(
      sum, hn::BitCast(d, hn::ShiftLeft<23>(hn::BitCast(hn::RebindToUnsigned<Tag>(), biased))));
}

HWY_INLINE float Total(Vector terms) { return hn::GetLane(hn::SumOfLanes(Tag(), terms)); }

// `point` ends with minus its squared length. Four vectors at a time hide the latency.
float FillKernels(const float* centres, std::span<const float> point, size_t width,
                  const float* weights, float* kernels) {
  const Tag d;
  const size_t lanes = hn::Lanes(d);
  const size_t size = point.size() - 1;
  Vector sums[2] = {hn::Zero(d), hn::Zero(d)};
  for (size_t first = 0; first < width; first += 4 * lanes) {
    Vector exponents[4];
    for (size_t i = 0; i < 4; ++i) {
      exponents[i] =
          hn::Add(hn::Load(d, centres + size * width + first + i * lanes), hn::Set(d, point[size]));
    }
    for (size_t k = 0; k < size; ++k) {
      const Vector coordinate = hn::Set(d, point[k]);
      for (size_t i = 0; i < 4; ++i) {
        exponents[i] = hn::MulAdd(hn::Load(d, centres + k * width + first + i * lanes), coordinate,
                                  exponents[i]);
      }
    }
    for (size_t i = 0; i < 4; ++i) {
      const Vector kernel = PowerOfTwo(exponents[i]);
      hn::Store(kernel, d, kernels + first + i * lanes);
      sums[i % 2] = hn::MulAdd(kernel, hn::Load(d, weights + first + i * lanes), sums[i % 2]);
    }
  }
  return Total(hn::Add(sums[0], sums[1]));
}

GaussianRow::Sums SumKernels(std::span<const float> kernels, const float* weights) {
  const Tag d;
  const size_t lanes = hn::Lanes(d);
  Vector weighted = hn::Zero(d);
  Vector plain = hn::Zero(d);
  Vector squares = hn::Zero(d);
  for (size_t i = 0; i < kernels.size(); i += 2 * lanes) {
    const Vector first = hn::Load(d, &kernels[i]);
    const Vector second = hn::Load(d, &kernels[i + lanes]);
    weighted = hn::Add(weighted, hn::MulAdd(first, hn::Load(d, weights + i),
                                            hn::Mul(second, hn::Load(d, weights + i + lanes))));
    plain = hn::Add(plain, hn::Add(first, second));
    squares = hn::Add(squares, hn::MulAdd(first, first, hn::Mul(second, second)));
  }
  return {Total(weighted), Total(plain), Total(squares)};
}

void AddKernels(std::span<const float> kernels, float scale, float* weights) {
  const Tag d;
  for (size_t i = 0; i < kernels.size(); i += hn::Lanes(d)) {
    hn::Store(hn::MulAdd(hn::Load(d, &kernels[i]), hn::Set(d, scale), hn::Load(d, weights + i)), d,
              weights + i);
  }
}

}  // namespace
}  // namespace kerneltd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kerneltd {

HWY_EXPORT(FillKernels);
HWY_EXPORT(SumKernels);
HWY_EXPORT(AddKernels);

GaussianRow::GaussianRow(const Columns& centres, double bandwidth)
    : scale_(std::sqrt(std::numbers::log2e / 2) / bandwidth), point_(centres.count() + 1) {
  // Four of the widest vectors.
  constexpr size_t kBlock = 64;
  kernels_.resize((centres.rows() + kBlock - 1) / kBlock * kBlock);
  const size_t width = kernels_.size();
  centres_.resize(point_.size() * width);
  float* lengths = &centres_[centres.count() * width];
  std::fill(lengths + centres.rows(), lengths + width, -1e30F);
  for (size_t k = 0; k < centres.count(); ++k) {
    origin_.push_back(Mean(centres[k]));
    for (size_t centre = 0; centre < centres.rows(); ++centre) {
      const auto coordinate = static_cast<float>((centres[k][centre] - origin_[k]) * scale_);
      centres_[k * width + centre] = 2 * coordinate;
      lengths[centre] -= coordinate * coordinate;
    }
  }
}

float GaussianRow::MoveTo(const Columns& points, size_t row, const Weights& weights) {
  float length = 0;
  for (size_t k = 0; k < origin_.size(); ++k) {
    point_[k] = static_cast<float>((points[k][row] - origin_[k]) * scale_);
    length -= point_[k] * point_[k];
  }
  point_.back() = length;
  return HWY_DYNAMIC_DISPATCH(FillKernels)(centres_.data(), point_, kernels_.size(), weights.data(),
                                           kernels_.data());
}

GaussianRow::Sums GaussianRow::Sum(const Weights& weights) const {
  return HWY_DYNAMIC_DISPATCH(SumKernels)(kernels_, weights.data());
}

void GaussianRow::AddTo(Weights& weights, float scale) const {
  HWY_DYNAMIC_DISPATCH(AddKernels)(kernels_, scale, weights.data());
}

}  // namespace kerneltd
#endif  // HWY_ONCE
