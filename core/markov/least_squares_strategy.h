#ifndef CORE_MARKOV_LEAST_SQUARES_STRATEGY_H_
#define CORE_MARKOV_LEAST_SQUARES_STRATEGY_H_

#include "absl/status/statusor.h"
#include "core/markov/formula_process.h"
#include "core/solvers/training.h"

namespace kerneltd {

// Solves by Refinement, with remedies for when that goes badly. Where rewards grow, it first widens
// the region. If poor policies have stretched the region, it starts again on the one that a learned
// policy needs. If the error is large, it tries other scales for a wide count. If a regression in
// three dimensions lacks kernels, it tries a lattice. If the error stays large and the options name
// no method, it also tries KBRL, and keeps the better model. All of these share one budget.
//
// Fills the whole solution. Requires options that PlanRefinement accepts.
absl::StatusOr<Solution> SolveByLeastSquares(const FormulaProcess& process,
                                             const SolverOptions& options,
                                             const TrainingContext& context);

}  // namespace kerneltd

#endif  // CORE_MARKOV_LEAST_SQUARES_STRATEGY_H_
