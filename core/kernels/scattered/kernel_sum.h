#ifndef CORE_KERNELS_SCATTERED_KERNEL_SUM_H_
#define CORE_KERNELS_SCATTERED_KERNEL_SUM_H_

#include <cstddef>
#include <span>
#include <vector>

#include "core/kernels/kernel_expansion.h"
#include "core/support/columns.h"

namespace kerneltd {

// Single precision is several times faster, with errors of 1e-7 of each term. Only multiquadrics
// use it.
enum class Precision { kDouble, kSingle };

// Kernels on scattered centres, laid out for SIMD. Points are in the centres' own coordinates and
// must be finite. Immutable. Outputs are resized by the callee.
class KernelSum {
 public:
  // Every centre counts, whatever `centres.neighbours` is.
  KernelSum(KernelShape shape, const ScatteredCentres& centres,
            Precision precision = Precision::kDouble);

  // A column per output, of which `weights` holds one or more, one after the other.
  // Requires at least one centre.
  void Sum(const Columns& points, std::span<const double> weights, Columns& sums) const;

  // One output, and a column per coordinate for its gradient. Not for Laplace kernels, which have
  // none at their centres. Requires at least one centre.
  void SumWithGradient(const Columns& points, std::span<const double> weights,
                       std::span<double> sums, Columns& gradient) const;

  // A column per centre: its kernel at each point. `matrix.data()` is a column-major matrix.
  void Matrix(const Columns& points, Columns& matrix) const;

  // Centre after centre: its coordinates, then the bandwidth in the form its shape uses.
  struct Layout {
    KernelShape shape;
    size_t count;
    std::vector<double> doubles;
    std::vector<float> singles;
  };

 private:
  Layout layout_;
};

}  // namespace kerneltd

#endif  // CORE_KERNELS_SCATTERED_KERNEL_SUM_H_
