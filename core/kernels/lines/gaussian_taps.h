#ifndef CORE_KERNELS_LINES_GAUSSIAN_TAPS_H_
#define CORE_KERNELS_LINES_GAUSSIAN_TAPS_H_

#include <array>
#include <cstddef>
#include <span>
#include <vector>

namespace kerneltd {

// A normal density along one axis of a lattice, at the whole-numbered nodes near its centre, and
// its derivatives in that centre. All lengths are in nodes.
class GaussianTaps {
 public:
  static constexpr int kMostDerivatives = 2;
  // Taps are written in whole vectors, of at most this many.
  static constexpr size_t kPadding = 8;

  // How far the taps extend either side of the centre, for a `reach` in deviations.
  static double HalfWidth(double deviation, double reach);

  // A density that is too narrow for the nodes becomes a filter with the same effect on whatever
  // is smooth over a few of them.
  void Set(double centre, double deviation, double reach, int derivatives = 0);

  // The node of the first tap.
  int first() const { return first_; }
  int count() const { return count_; }
  std::span<const double> taps(int derivative = 0) const {
    return {taps_[derivative].data(), static_cast<size_t>(count_)};
  }

 private:
  int first_ = 0;
  int count_ = 0;
  std::array<std::vector<double>, kMostDerivatives + 1> taps_;
};

// sums[i] = the sum over k of taps[k] * values[k * stride + i]. The two must not overlap.
void ApplyTaps(std::span<const double> taps, const double* values, size_t stride,
               std::span<double> sums);

// The sum over k of taps[k] * values[k].
double ApplyTaps(std::span<const double> taps, const double* values);

}  // namespace kerneltd

#endif  // CORE_KERNELS_LINES_GAUSSIAN_TAPS_H_
