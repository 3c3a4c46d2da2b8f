#include "core/options/option_training.h"

#include <utility>

#include "core/options/engines/american/american_engine.h"
#include "core/options/engines/bermudan/bermudan_engine.h"
#include "core/options/engines/engine_choice.h"
#include "core/options/engines/sampled/queries/sampled_pricer.h"
#include "core/options/engines/sampled/sampled_option.h"
#include "core/options/engines/small_basket/small_basket_engine.h"
#include "core/options/engines/smile/smile_engine.h"
#include "core/options/risk/bumped_pricer.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// An engine plans its cost, trains, and opens what it trained.
struct OptionEngine {
  absl::StatusOr<TrainingCost> (*plan)(const OptionProblem&, const SolverOptions&);
  absl::StatusOr<Solution> (*train)(const OptionProblem&, const SolverOptions&,
                                    const TrainingContext&);
  absl::StatusOr<std::unique_ptr<const OptionPricer>> (*open)(const OptionProblem&,
                                                              const KernelModel&);
};

template <auto kOpen>
absl::StatusOr<std::unique_ptr<const OptionPricer>> OpenWithBumps(const OptionProblem& problem,
                                                                  const KernelModel& model) {
  KTD_ASSIGN_OR_RETURN(std::unique_ptr<const SolvedOption> option, kOpen(problem, model));
  return std::make_unique<BumpedPricer>(problem, std::move(option));
}

OptionEngine EngineOf(EngineKind kind) {
  switch (kind) {
    case EngineKind::kBermudan:
      return {PlanBermudan, TrainBermudan, OpenWithBumps<OpenBermudan>};
    case EngineKind::kAmerican:
      return {PlanAmerican, TrainAmerican, OpenWithBumps<OpenAmerican>};
    case EngineKind::kSmallBasket:
      return {PlanSmallBasket, TrainSmallBasket, OpenWithBumps<OpenSmallBasket>};
    case EngineKind::kSmile:
      return {PlanSmile, TrainSmile, OpenWithBumps<OpenSmile>};
    default:
      return {PlanSampledTraining, TrainBySampling, SampledPricer::Create};
  }
}

}  // namespace

absl::StatusOr<TrainingCost> PlanTraining(const OptionProblem& problem,
                                          const SolverOptions& options) {
  return EngineOf(ChooseEngine(problem, options)).plan(problem, options);
}

absl::StatusOr<Solution> Train(const OptionProblem& problem, const SolverOptions& options,
                               const TrainingContext& context) {
  return EngineOf(ChooseEngine(problem, options)).train(problem, options, context);
}

absl::StatusOr<std::unique_ptr<const OptionPricer>> OpenPricer(const OptionProblem& problem,
                                                               const KernelModel& model) {
  // Each of these is the only engine for its options, and solves no others.
  const auto is_special = [](EngineKind kind) {
    return kind == EngineKind::kAmerican || kind == EngineKind::kSmile;
  };
  const EngineKind chosen = ChooseEngine(problem, {});
  if (model.engine != chosen && (is_special(model.engine) || is_special(chosen))) {
    return absl::InvalidArgumentError("the model is not of this option");
  }
  return EngineOf(model.engine).open(problem, model);
}

}  // namespace kerneltd
