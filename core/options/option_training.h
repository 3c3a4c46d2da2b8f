#ifndef CORE_OPTIONS_OPTION_TRAINING_H_
#define CORE_OPTIONS_OPTION_TRAINING_H_

#include "absl/status/statusor.h"
#include "core/options/option_problem.h"
#include "core/solvers/training.h"

namespace kerneltd {

// Does no training. INVALID_ARGUMENT, naming the field, if the method cannot solve this problem or
// honour one of the options.
absl::StatusOr<TrainingCost> PlanTraining(const OptionProblem& problem,
                                          const SolverOptions& options);

// Requires options that PlanTraining accepts.
absl::StatusOr<Solution> Train(const OptionProblem& problem, const SolverOptions& options,
                               const TrainingContext& context = {});

}  // namespace kerneltd

#endif  // CORE_OPTIONS_OPTION_TRAINING_H_
