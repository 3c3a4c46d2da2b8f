#ifndef CORE_KERNELS_LINES_GAUSSIAN_TAPS_H_
#define CORE_KERNELS_LINES_GAUSSIAN_TAPS_H_

#include <cstddef>

namespace kerneltd {

// A normal density along one axis of a lattice, at the whole-numbered nodes near its centre, and
// its derivatives in that centre. All lengths are in nodes. A density that is too narrow for the
// nodes becomes a filter with the same effect on whatever is smooth over a few of them.
class GaussianTaps {
 public:
  static constexpr int kMostDerivatives = 2;

  // The nodes that have taps.
  struct Span {
    int first = 0;
    int count = 0;
  };

  GaussianTaps() = default;
  // The tails are cut off at `reach` deviations, and the taps sum to about `mass`.
  GaussianTaps(double deviation, double reach, double mass = 1);

  double half_width() const { return half_width_; }
  // No centre has more taps than this.
  int most() const { return static_cast<int>(2 * half_width_) + 1; }
  // The room for one row of taps, which is a multiple of eight.
  size_t row_size() const { return (static_cast<size_t>(most()) + 7) / 8 * 8; }

  // Writes a row for the density and one for each derivative, each filled out with zeros.
  Span Write(double centre, int derivatives, double* rows) const;

 private:
  double deviation_ = 0;
  double half_width_ = 0;
  double mass_ = 1;
};

}  // namespace kerneltd

#endif  // CORE_KERNELS_LINES_GAUSSIAN_TAPS_H_
