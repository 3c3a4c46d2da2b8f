#ifndef CORE_KERNELS_SPECTRAL_MODE_MATRICES_H_
#define CORE_KERNELS_SPECTRAL_MODE_MATRICES_H_

#include <cstddef>
#include <span>
#include <vector>

#include "hwy/aligned_allocator.h"

namespace kerneltd {

// Modes come in multiples of this many, which fill the widest vector.
inline constexpr size_t kModeBlock = 8;
// The order of a mode's matrix is a multiple of this.
inline constexpr size_t kOrderBlock = 4;
// Less is taken as zero, so that products of what has decayed are never subnormal, and so slow.
inline constexpr double kNegligibleFactor = 1e-25;

// A matrix for each frequency u: constant + iu linear - u^2 quadratic.
struct ModeGenerator {
  size_t order() const { return quadratic.size(); }

  // By rows.
  std::vector<double> constant;
  std::vector<double> linear;
  // A diagonal.
  std::vector<double> quadratic;
};

// One small complex matrix for each mode, interleaved so that a vector's lanes hold different
// modes.
class ModeMatrices {
 public:
  // The (1, 2) Pade approximant of exp(time * generator), which damps what it cannot resolve. The
  // generator must be dissipative.
  static ModeMatrices Exponential(const ModeGenerator& generator,
                                  std::span<const double> frequencies, double time);

  ModeMatrices Squared() const;
  // `rows` and `products` have a row for each column of the matrices: the real parts of the modes,
  // and then the imaginary ones. They do not overlap.
  void Multiply(const double* rows, double* products) const;

 private:
  ModeMatrices(size_t order, size_t modes);

  size_t order_;
  size_t modes_;
  hwy::AlignedFreeUniquePtr<double[]> entries_;
};

}  // namespace kerneltd

#endif  // CORE_KERNELS_SPECTRAL_MODE_MATRICES_H_
