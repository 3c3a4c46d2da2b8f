#ifndef CORE_OPTIONS_ENGINES_SAMPLED_SAMPLED_OPTION_H_
#define CORE_OPTIONS_ENGINES_SAMPLED_SAMPLED_OPTION_H_

#include "absl/status/statusor.h"
#include "core/options/option_problem.h"
#include "core/solvers/kernel_model.h"
#include "core/solvers/training.h"

namespace kerneltd {

// Options trained by sampling: baskets, and one asset under any method but expected TD. With no
// method given, it is least-squares TD.

// Does no training. INVALID_ARGUMENT, naming the field, if the method cannot solve this problem or
// honour one of the options.
absl::StatusOr<TrainingCost> PlanSampledTraining(const OptionProblem& problem,
                                                 const SolverOptions& options);

// Requires options that PlanSampledTraining accepts. The model has `regions`, and no panels.
absl::StatusOr<Solution> TrainBySampling(const OptionProblem& problem, const SolverOptions& options,
                                         const TrainingContext& context = {});

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_SAMPLED_SAMPLED_OPTION_H_
