#ifndef CORE_MARKOV_REGRESSION_SAMPLED_TRAINING_H_
#define CORE_MARKOV_REGRESSION_SAMPLED_TRAINING_H_

#include "absl/status/statusor.h"
#include "core/markov/problem/markov_problem.h"
#include "core/solvers/training.h"

namespace kerneltd {

// The methods that see a formula problem as a Process: least-squares TD, online TD and KBRL. These
// two are as in markov_training.h.

absl::StatusOr<TrainingCost> PlanOnProcess(const MarkovProblem& problem,
                                           const SolverOptions& options);

absl::StatusOr<Solution> SolveOnProcess(const MarkovProblem& problem, const SolverOptions& options,
                                        const TrainingContext& context);

// A task that ends at a goal, with choices, several continuous variables and no noise. Its values
// jump between neighbouring states everywhere, along curves that no lattice follows. Least squares
// overshoots there and its policy exploits that, so KBRL, which only averages, is its default.
bool IsDeterministicGoalTask(const MarkovProblem& problem);

}  // namespace kerneltd

#endif  // CORE_MARKOV_REGRESSION_SAMPLED_TRAINING_H_
