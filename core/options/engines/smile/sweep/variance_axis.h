#ifndef CORE_OPTIONS_ENGINES_SMILE_SWEEP_VARIANCE_AXIS_H_
#define CORE_OPTIONS_ENGINES_SMILE_SWEEP_VARIANCE_AXIS_H_

#include <cstddef>
#include <span>
#include <vector>

#include "core/kernels/spectral/jacobi_basis.h"
#include "core/kernels/spectral/mode_matrices.h"
#include "core/kernels/spectral/sinc_centres.h"
#include "core/options/market.h"

namespace kerneltd {

// The nodes in Heston's variance, and the polynomials through them. Immutable.
class VarianceAxis {
 public:
  explicit VarianceAxis(const VarianceLayout& layout);

  // Ascending.
  std::span<const double> variances() const { return variances_; }
  // The factor on the spots of the price nodes at this variance.
  double SpotScale(double variance) const;
  // Writes each node's share in a value at this variance.
  void Weigh(double variance, std::span<double> weights) const {
    basis_.Evaluate(Place(variance), weights);
  }

  // How Heston's part of the dynamics acts on each mode of the price axis, over these nodes.
  ModeGenerator GeneratorOf(const Heston& heston) const;

 private:
  // From 0 to 1 over the range.
  double Place(double variance) const;

  VarianceLayout layout_;
  // The width of the range in log(variance + offset).
  double log_width_;
  JacobiBasis basis_;
  std::vector<double> variances_;
};

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_SMILE_SWEEP_VARIANCE_AXIS_H_
