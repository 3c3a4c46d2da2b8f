#ifndef CORE_OPTIONS_ENGINES_BERMUDAN_BERMUDAN_ENGINE_H_
#define CORE_OPTIONS_ENGINES_BERMUDAN_BERMUDAN_ENGINE_H_

#include <memory>

#include "absl/status/statusor.h"
#include "core/options/engines/solved_option.h"
#include "core/options/option_problem.h"
#include "core/solvers/training.h"

namespace kerneltd {

// The engine for exercise on listed dates, on one asset. These keep the contracts of PlanTraining,
// Train, OpenPricer and SolveOneAsset.
absl::StatusOr<TrainingCost> PlanBermudan(const OptionProblem& problem,
                                          const SolverOptions& options);
absl::StatusOr<Solution> TrainBermudan(const OptionProblem& problem, const SolverOptions& options,
                                       const TrainingContext& context = {});
absl::StatusOr<std::unique_ptr<const SolvedOption>> OpenBermudan(const OptionProblem& problem,
                                                                 const KernelModel& model);
absl::StatusOr<std::unique_ptr<const SolvedOption>> SolveBermudan(const OptionProblem& problem,
                                                                  const SolveGoal& goal);

// A bound on the error of any price of this option, in money.
double BermudanError(const OptionProblem& problem);

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_BERMUDAN_BERMUDAN_ENGINE_H_
