#ifndef CORE_KERNELS_LINES_TAP_SUMS_H_
#define CORE_KERNELS_LINES_TAP_SUMS_H_

#include <cstddef>
#include <span>

namespace kerneltd {

// One to kMostRows rows of `count` taps, each `spacing` after the last.
struct TapRows {
  static constexpr int kMostRows = 3;

  const double* taps = nullptr;
  size_t count = 0;
  int rows = 1;
  size_t spacing = 0;
};

// For each row r, and each i below `size`,
//
//   sums[r * sums_spacing + i] = the sum over k of (tap k of row r) * values[k * stride + i].
//
// The rows share each reading of the values, and none changes a bit of another's sums. `values`
// and `sums` must not overlap.
void ApplyTaps(const TapRows& taps, const double* values, size_t stride, size_t size, double* sums,
               size_t sums_spacing = 0);

// Taps for the values from `first` on.
struct PlacedTaps {
  const double* taps = nullptr;
  ptrdiff_t first = 0;
};

// sums[i] = the sum over k below `count` of taps[k] * values[first + k], with those of placed[i].
// `count` is a multiple of four.
void ApplyPlacedTaps(std::span<const PlacedTaps> placed, size_t count, const double* values,
                     double* sums);

}  // namespace kerneltd

#endif  // CORE_KERNELS_LINES_TAP_SUMS_H_
