#ifndef CORE_SOLVERS_LEAST_SQUARES_KERNEL_REGRESSION_H_
#define CORE_SOLVERS_LEAST_SQUARES_KERNEL_REGRESSION_H_

#include <span>
#include <vector>

#include "core/solvers/least_squares/kernel_basis.h"
#include "core/support/columns.h"

namespace kerneltd {

// Least squares on a kernel basis at fixed points, factorised once for any number of targets.
// Immutable. Building it takes about rows * size^2 + size^3 / 3 operations.
class KernelRegression {
 public:
  // `ridge` penalises the kernels' weights but not the trend. It is relative to a kernel's mean
  // square, and is raised as far as rounding requires. `row_weights` is empty, or scales each row's
  // squared error; a row of weight zero is left out, and its targets may be NaN.
  KernelRegression(const KernelBasis& basis, const Columns& features, double ridge,
                   std::span<const double> row_weights = {});

  // A column of coefficients for each column of targets. It is linear in them, so fitting the
  // design matrix of the next states gives the matrix of the projected Bellman equation.
  void Fit(const Columns& targets, Columns& coefficients) const;

  // The same for targets with noise, which Fit would follow in ripples. A fit of p kernels to n
  // rows absorbs p / n of the noise's squares. This takes the largest ridge that gives back no more
  // than the share `smoothing` of that; at 1, it is Morozov's discrepancy principle.
  void FitSmoothly(const Columns& targets, double smoothing, Columns& coefficients) const;

 private:
  Columns Factorise(double ridge) const;

  size_t kernel_count_;
  double ridge_;
  // Square roots of the row weights, or empty.
  std::vector<double> row_scales_;
  // With its rows scaled.
  Columns design_;
  Columns gram_;
  // The lower Cholesky factor of the penalised Gram matrix.
  Columns factor_;
};

}  // namespace kerneltd

#endif  // CORE_SOLVERS_LEAST_SQUARES_KERNEL_REGRESSION_H_
