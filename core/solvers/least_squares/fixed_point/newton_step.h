#ifndef CORE_SOLVERS_LEAST_SQUARES_FIXED_POINT_NEWTON_STEP_H_
#define CORE_SOLVERS_LEAST_SQUARES_FIXED_POINT_NEWTON_STEP_H_

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/solvers/least_squares/fixed_point/collocation.h"
#include "core/solvers/progress_monitor.h"

namespace kerneltd {

// The projected Bellman equation of one policy, which is linear: LSTD's equation.
struct PolicyEquation {
  const Dictionary& dictionary;
  std::span<const DerivativeBlock> derivative;
  // What each value's error is measured against, since values may differ by orders of magnitude.
  std::span<const double> scales;
  // A further discount, which keeps the equation solvable for a policy that never ends.
  double damping = 1;
};

struct NewtonStep {
  Columns change;
  // What finding it took, to within a small factor.
  double nanoseconds = 0;
};

// Solves step = residual + damping * derivative * Coefficients(step), until what is left of the
// residual is `reduction` times its first size or it has done about `nanoseconds` of work.
absl::StatusOr<NewtonStep> SolveForStep(const PolicyEquation& equation, const Columns& residual,
                                        double reduction, double nanoseconds,
                                        ProgressMonitor& monitor);

}  // namespace kerneltd

#endif  // CORE_SOLVERS_LEAST_SQUARES_FIXED_POINT_NEWTON_STEP_H_
