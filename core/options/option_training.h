#ifndef CORE_OPTIONS_OPTION_TRAINING_H_
#define CORE_OPTIONS_OPTION_TRAINING_H_

#include <memory>

#include "absl/status/statusor.h"
#include "core/options/option_pricer.h"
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

// Both arguments must outlive the pricer. `model` may come from a file: INVALID_ARGUMENT if it is
// not a model of this problem.
absl::StatusOr<std::unique_ptr<const OptionPricer>> OpenPricer(const OptionProblem& problem,
                                                               const KernelModel& model);

}  // namespace kerneltd

#endif  // CORE_OPTIONS_OPTION_TRAINING_H_
