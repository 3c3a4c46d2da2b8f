#ifndef CORE_MARKOV_REGRESSION_REFINEMENT_H_
#define CORE_MARKOV_REGRESSION_REFINEMENT_H_

#include "absl/status/statusor.h"
#include "core/markov/regression/formula_process.h"
#include "core/solvers/training.h"

namespace kerneltd {

// Least-squares TD in rounds. Each finds the fixed point on a dictionary and measures its error;
// the next has more kernels, more quadrature nodes or both, whichever that showed to be lacking.

// Does no training. INVALID_ARGUMENT, naming the field, if it cannot honour one of the options.
absl::StatusOr<TrainingCost> PlanRefinement(const FormulaProcess& process,
                                            const SolverOptions& options);

// Fills the model's `continuation` and the summary. Requires options that PlanRefinement accepts.
absl::StatusOr<Solution> SolveByRefinement(const FormulaProcess& process,
                                           const SolverOptions& options,
                                           const TrainingContext& context);

}  // namespace kerneltd

#endif  // CORE_MARKOV_REGRESSION_REFINEMENT_H_
