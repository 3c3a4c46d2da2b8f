#include "core/model.h"

#include <utility>

#include "core/kernels/expansion_check.h"
#include "core/markov/markov_training.h"
#include "core/markov/query/evaluators.h"
#include "core/options/option_training.h"
#include "core/recorded/recorded_training.h"
#include "core/solvers/interruptible_training.h"
#include "core/support/status_macros.h"

namespace kerneltd {

absl::StatusOr<TrainingCost> PlanTraining(const Problem& problem, const SolverOptions& options) {
  return std::visit([&](const auto& own) { return PlanTraining(own, options); }, problem);
}

absl::StatusOr<Solution> Train(const Problem& problem, const SolverOptions& options,
                               const TrainingContext& context) {
  return TrainInterruptibly(context, [&](const TrainingContext& inner) {
    return std::visit([&](const auto& own) { return Train(own, options, inner); }, problem);
  });
}

Model::Model(Problem problem, KernelModel kernels)
    : problem_(std::move(problem)), kernels_(std::move(kernels)) {}

absl::StatusOr<std::shared_ptr<const Model>> Model::Create(Problem problem, KernelModel kernels) {
  // The pricer and the evaluator refer to the members, so the model has to be in place first.
  const std::shared_ptr<Model> model(new Model(std::move(problem), std::move(kernels)));
  if (const auto* option = std::get_if<OptionProblem>(&model->problem_)) {
    KTD_ASSIGN_OR_RETURN(model->pricer_, OpenPricer(*option, model->kernels_));
  } else if (const auto* markov = std::get_if<MarkovProblem>(&model->problem_)) {
    KTD_ASSIGN_OR_RETURN(model->evaluator_, MakeEvaluator(*markov, model->kernels_));
  } else {
    const auto& recorded = std::get<RecordedProblem>(model->problem_);
    KTD_ASSIGN_OR_RETURN(model->evaluator_, MakeEvaluator(recorded, model->kernels_));
  }
  return model;
}

size_t Model::bytes() const {
  size_t bytes = sizeof(Model) + (pricer_ ? pricer_->CacheBytes() : 0);
  for (const KernelExpansion& expansion : kernels_.continuation) bytes += ExpansionBytes(expansion);
  for (const Box& region : kernels_.regions) bytes += region.size() * sizeof(Interval);
  return bytes;
}

}  // namespace kerneltd
