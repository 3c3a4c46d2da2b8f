#ifndef CORE_SOLVERS_LEAST_SQUARES_BACKWARD_SWEEP_H_
#define CORE_SOLVERS_LEAST_SQUARES_BACKWARD_SWEEP_H_

#include "absl/status/statusor.h"
#include "core/mdp/process.h"
#include "core/solvers/sample_schedule.h"
#include "core/solvers/training.h"

namespace kerneltd {

// Least-squares TD for a process with a horizon. The Bellman operator is triangular over steps, so
// one backward sweep of regressions reaches its fixed point.

// Does no training. INVALID_ARGUMENT, naming the field, if it cannot honour one of the options.
absl::StatusOr<TrainingCost> PlanBackwardSweep(const Process::Shape& shape,
                                               const SolverOptions& options);

// Sweeps with ever more samples, until the error measured on fresh paths is within the tolerance
// or the samples are used. Fills the model's `continuation` and the whole summary. Requires options
// that PlanBackwardSweep accepts.
absl::StatusOr<Solution> SolveByBackwardSweep(const Process& process, const SolverOptions& options,
                                              const TrainingContext& context = {},
                                              const AccuracyMeasure& measure = {});

}  // namespace kerneltd

#endif  // CORE_SOLVERS_LEAST_SQUARES_BACKWARD_SWEEP_H_
