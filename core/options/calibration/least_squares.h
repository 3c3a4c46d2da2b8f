#ifndef CORE_OPTIONS_CALIBRATION_LEAST_SQUARES_H_
#define CORE_OPTIONS_CALIBRATION_LEAST_SQUARES_H_

#include <cstddef>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"

namespace kerneltd {

using Residuals =
    absl::FunctionRef<void(std::span<const double> point, std::span<double> residuals)>;

struct LeastSquares {
  std::vector<double> point;
  // The root of the residuals' sum of squares.
  double norm = 0;
  // False if it ran out of steps, or was Interrupted.
  bool converged = false;
};

// A local minimum by Levenberg and Marquardt's method, in Eigen's port of MINPACK. The coordinates
// are of order 1, and there are no more of them than residuals.
LeastSquares MinimiseSquares(Residuals residuals, size_t residual_count,
                             std::span<const double> start);

}  // namespace kerneltd

#endif  // CORE_OPTIONS_CALIBRATION_LEAST_SQUARES_H_
