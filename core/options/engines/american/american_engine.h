#ifndef CORE_OPTIONS_ENGINES_AMERICAN_AMERICAN_ENGINE_H_
#define CORE_OPTIONS_ENGINES_AMERICAN_AMERICAN_ENGINE_H_

#include <memory>

#include "absl/status/statusor.h"
#include "core/options/engines/solved_option.h"
#include "core/options/option_problem.h"
#include "core/solvers/training.h"

namespace kerneltd {

// In strikes.
inline constexpr double kDefaultAmericanTolerance = 1e-7;

// The engine for exercise at any instant, on one asset. These keep the contracts of PlanTraining,
// Train, OpenPricer and SolveOneAsset.
absl::StatusOr<TrainingCost> PlanAmerican(const OptionProblem& problem,
                                          const SolverOptions& options);
absl::StatusOr<Solution> TrainAmerican(const OptionProblem& problem, const SolverOptions& options,
                                       const TrainingContext& context = {});
absl::StatusOr<std::unique_ptr<const SolvedOption>> OpenAmerican(const OptionProblem& problem,
                                                                 const KernelModel& model);
absl::StatusOr<std::unique_ptr<const SolvedOption>> SolveAmerican(const OptionProblem& problem,
                                                                  const SolveGoal& goal);

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_AMERICAN_AMERICAN_ENGINE_H_
