#include "core/options/option_training.h"

#include "core/options/engines/bermudan/expected_td.h"
#include "core/options/engines/sampled/sampled_option.h"

namespace kerneltd {
namespace {

bool UsesExpectedTd(const OptionProblem& problem, const SolverOptions& options) {
  return options.method ? options.method == Method::kExpectedTd : problem.market.assets.size() == 1;
}

}  // namespace

absl::StatusOr<TrainingCost> PlanTraining(const OptionProblem& problem,
                                          const SolverOptions& options) {
  return UsesExpectedTd(problem, options) ? PlanExpectedTd(problem, options)
                                          : PlanSampledTraining(problem, options);
}

absl::StatusOr<Solution> Train(const OptionProblem& problem, const SolverOptions& options,
                               const TrainingContext& context) {
  return UsesExpectedTd(problem, options) ? TrainByExpectedTd(problem, options, context)
                                          : TrainBySampling(problem, options, context);
}

}  // namespace kerneltd
