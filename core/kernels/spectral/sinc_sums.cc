#include "core/kernels/spectral/sinc_sums.h"

#include <cmath>

#include "core/kernels/spectral/mode_matrices.h"
#include "core/linalg/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/spectral/sinc_sums.cc"
#include "hwy/foreach_target.h"
// Below foreach_target.h, so that each target gets its own copy.
#include "core/linalg/simd_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace kerneltd::HWY_NAMESPACE {
namespace {

constexpr hn::CappedTag<double, kModeBlock> kTag;
constexpr size_t kLanes = hn::MaxLanes(kTag);
using Vector = hn::Vec<decltype(kTag)>;

constexpr double kSigns[kModeBlock + 1] = {1, -1, 1, -1, 1, -1, 1, -1, 1};

// Works from `column` on, in tiles that stay in registers, and then in narrower ones.
template <size_t kRows, size_t kVectors>
HWY_INLINE void MultiplyTiles(const double* rows, size_t half, const double* matrix, size_t column,
                              double* products) {
  for (; column + kVectors * kLanes <= half; column += kVectors * kLanes) {
    Vector sums[kRows * kVectors];
    for (Vector& sum : sums) sum = hn::Zero(kTag);
    for (size_t k = 0; k < half; ++k) {
      for (size_t row = 0; row < kRows; ++row) {
        const Vector factor = hn::Set(kTag, rows[2 * half * row + k]);
        for (size_t i = 0; i < kVectors; ++i) {
          Vector& sum = sums[row * kVectors + i];
          sum = hn::MulAdd(factor, hn::LoadU(kTag, matrix + k * half + column + i * kLanes), sum);
        }
      }
    }
    for (size_t row = 0; row < kRows; ++row) {
      for (size_t i = 0; i < kVectors; ++i) {
        hn::StoreU(sums[row * kVectors + i], kTag, products + 2 * half * row + column + i * kLanes);
      }
    }
  }
  if constexpr (kVectors > 1)
    MultiplyTiles<kRows, kVectors / 2>(rows, half, matrix, column, products);
}

}  // namespace

void MultiplyHalf(const double* rows, size_t size, size_t half, const double* matrix,
                  double* products) {
  constexpr size_t kTileRows = 4;
  size_t row = 0;
  for (; row + kTileRows * 2 * half <= size; row += kTileRows * 2 * half) {
    MultiplyTiles<kTileRows, 2>(rows + row, half, matrix, 0, products + row);
  }
  for (; row < size; row += 2 * half)
    MultiplyTiles<1, 8>(rows + row, half, matrix, 0, products + row);
}

std::array<double, 3> SumKernels(std::span<const double> half_sines,
                                 std::span<const double> half_cosines, const double* weights,
                                 double angle) {
  const size_t count = half_sines.size();
  const Vector sine = hn::Set(kTag, std::sin(0.5 * angle));
  const Vector cosine = hn::Set(kTag, std::cos(0.5 * angle));
  // Keeps the kernel finite at its own node, where it then outweighs the rest.
  const Vector nudge = hn::Set(kTag, 1e-100);
  Vector sums[3] = {hn::Zero(kTag), hn::Zero(kTag), hn::Zero(kTag)};
  Vector total = hn::Zero(kTag);
  for (size_t node = 0; node < count; node += kLanes) {
    const Vector node_sine = hn::LoadU(kTag, &half_sines[node]);
    const Vector node_cosine = hn::LoadU(kTag, &half_cosines[node]);
    const Vector gap_sine = hn::MulSub(sine, node_cosine, hn::Mul(cosine, node_sine));
    const Vector gap_cosine = hn::MulAdd(cosine, node_cosine, hn::Mul(sine, node_sine));
    const Vector kernel = hn::Div(hn::LoadU(kTag, kSigns + node % 2), hn::Add(gap_sine, nudge));
    total = hn::MulAdd(kernel, gap_cosine, total);
    for (size_t i = 0; i < 3; ++i) {
      sums[i] = hn::MulAdd(kernel, hn::LoadU(kTag, weights + i * count + node), sums[i]);
    }
  }
  const double scale = 1 / hn::GetLane(hn::SumOfLanes(kTag, total));
  std::array<double, 3> result;
  for (size_t i = 0; i < 3; ++i) result[i] = scale * hn::GetLane(hn::SumOfLanes(kTag, sums[i]));
  return result;
}

}  // namespace kerneltd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kerneltd {

HWY_EXPORT(MultiplyHalf);
HWY_EXPORT(SumKernels);

void MultiplyHalves(std::span<const double> rows, size_t half, const double* first_matrix,
                    const double* second_matrix, double* products) {
  const auto multiply = HWY_DYNAMIC_DISPATCH(MultiplyHalf);
  multiply(rows.data(), rows.size(), half, first_matrix, products);
  multiply(rows.data() + half, rows.size(), half, second_matrix, products + half);
}

std::array<double, 3> SumSincKernels(std::span<const double> half_sines,
                                     std::span<const double> half_cosines, const double* weights,
                                     double angle) {
  return HWY_DYNAMIC_DISPATCH(SumKernels)(half_sines, half_cosines, weights, angle);
}

}  // namespace kerneltd
#endif  // HWY_ONCE
