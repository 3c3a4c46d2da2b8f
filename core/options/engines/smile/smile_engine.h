#ifndef CORE_OPTIONS_ENGINES_SMILE_SMILE_ENGINE_H_
#define CORE_OPTIONS_ENGINES_SMILE_SMILE_ENGINE_H_

#include <memory>

#include "absl/status/statusor.h"
#include "core/options/engines/solved_option.h"
#include "core/options/option_problem.h"
#include "core/solvers/training.h"

namespace kerneltd {

// Expected TD on one asset that has a smile: Heston's variance, jumps, or both. These keep the
// contracts of option_training.h and engine_choice.h.

// In strikes.
inline constexpr double kDefaultSmileTolerance = 1e-5;

absl::StatusOr<TrainingCost> PlanSmile(const OptionProblem& problem, const SolverOptions& options);

absl::StatusOr<Solution> TrainSmile(const OptionProblem& problem, const SolverOptions& options,
                                    const TrainingContext& context);
absl::StatusOr<std::unique_ptr<const SolvedOption>> OpenSmile(const OptionProblem& problem,
                                                              const KernelModel& model);
absl::StatusOr<std::unique_ptr<const SolvedOption>> SolveSmile(const OptionProblem& problem,
                                                               const SolveGoal& goal);

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_SMILE_SMILE_ENGINE_H_
