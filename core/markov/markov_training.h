#ifndef CORE_MARKOV_MARKOV_TRAINING_H_
#define CORE_MARKOV_MARKOV_TRAINING_H_

#include "absl/status/statusor.h"
#include "core/markov/problem/markov_problem.h"
#include "core/solvers/training.h"

namespace kerneltd {

// Does no training. INVALID_ARGUMENT, naming the field, if the method cannot solve this problem or
// honour one of the options.
absl::StatusOr<TrainingCost> PlanTraining(const MarkovProblem& problem,
                                          const SolverOptions& options);

// Requires options that PlanTraining accepts. INVALID_ARGUMENT if a formula fails in a state that
// the process reaches, and FAILED_PRECONDITION if the values diverge or are too rough to use.
absl::StatusOr<Solution> Train(const MarkovProblem& problem, const SolverOptions& options,
                               const TrainingContext& context = {});

}  // namespace kerneltd

#endif  // CORE_MARKOV_MARKOV_TRAINING_H_
