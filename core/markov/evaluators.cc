#include "core/markov/evaluators.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/markov/block_evaluator.h"
#include "core/markov/dynamics.h"
#include "core/markov/markov_programs.h"
#include "core/markov/markov_spec.h"
#include "core/markov/state_layout.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

void Fill(Columns& columns, size_t count, size_t rows, double value) {
  columns.Resize(count, rows);
  std::fill_n(columns.data(), count * rows, value);
}

class FormulaEvaluator final : public BlockEvaluator {
 public:
  // `learned` is `problem`, with its sides if the model has them.
  FormulaEvaluator(Description description, const MarkovProblem& problem, MarkovProblem learned,
                   const KernelModel& model)
      : BlockEvaluator(std::move(description), model),
        problem_(problem),
        learned_(std::move(learned)),
        axes_(model.axes) {}

 private:
  absl::Status Appraise(int step, const Columns& states, const ExpansionEvaluator* expansion,
                        Observation& observation, Columns& continuation) const override {
    KTD_RETURN_IF_ERROR(ObserveRewards(problem_, step, states, Stops::kSeparate, observation));
    const std::vector<size_t>& going_on = problem_.programs().going_on;
    Fill(continuation, problem_.programs().actions.size(), states.rows(), 0);
    if (expansion == nullptr || going_on.empty()) return absl::OkStatus();
    Locate(step, states, observation);
    Columns outputs;
    expansion->EvaluateLevels(observation.features, observation.levels,
                              static_cast<int>(going_on.size()), outputs);
    for (size_t output = 0; output < going_on.size(); ++output) {
      std::ranges::copy(outputs[output], continuation[going_on[output]].begin());
    }
    return absl::OkStatus();
  }

  void Locate(int step, const Columns& states, Observation& observation) const {
    if (states.count() == axes_.size()) return LocateStates(axes_, states, observation);
    Columns with_sides(axes_.size(), states.rows());
    std::ranges::copy(states.all(), with_sides.data());
    SetSides(learned_, step, with_sides);
    LocateStates(axes_, with_sides, observation);
  }

  const MarkovProblem& problem_;
  MarkovProblem learned_;
  std::span<const StateAxis> axes_;
};

class RecordedEvaluator final : public BlockEvaluator {
 public:
  RecordedEvaluator(Description description, const KernelModel& model)
      : BlockEvaluator(std::move(description), model) {}

 private:
  absl::Status Appraise(int /*step*/, const Columns& states, const ExpansionEvaluator* expansion,
                        Observation& observation, Columns& continuation) const override {
    expansion->Evaluate(states, continuation);
    observation.stop_values.assign(states.rows(), -kInfinity);
    Fill(observation.known_rewards, continuation.count(), states.rows(), 0);
    return absl::OkStatus();
  }
};

bool IsSound(const StateAxis& axis) {
  const auto [low, high] = axis.range;
  if (!(low <= high && std::isfinite(axis.range.width()) && axis.scale >= 0)) return false;
  if (axis.levelled) return axis.range.width() == std::floor(axis.range.width());
  // The feature's square root must not overflow at either end.
  const double furthest = std::abs(low - axis.centre) + std::abs(high - axis.centre);
  const double scaled = axis.scale > 0 ? furthest * (1 / axis.scale) : furthest;
  return std::isfinite(scaled * scaled);
}

}  // namespace

absl::StatusOr<std::unique_ptr<const StateEvaluator>> MakeEvaluator(const MarkovProblem& problem,
                                                                    const KernelModel& model) {
  const MarkovSpec& spec = problem.spec();
  BlockEvaluator::Description description{.horizon = spec.horizon, .sign = spec.sign()};
  for (const StateVariable& variable : spec.state) {
    description.state_names.push_back(variable.name);
    description.integer.push_back(variable.integer);
  }
  for (const MarkovAction& action : spec.actions) description.action_names.push_back(action.name);
  description.nanoseconds = ObservationNanoseconds(problem);
  const MarkovProblem learned =
      model.axes.size() > spec.state.size() ? problem.WithSides().value_or(problem) : problem;
  if (model.axes.size() != learned.spec().state.size() ||
      !std::ranges::all_of(model.axes, IsSound)) {
    return absl::InvalidArgumentError("the model's axes do not fit its problem");
  }
  KTD_RETURN_IF_ERROR(BlockEvaluator::CheckModel(
      model, description, std::max<size_t>(FeatureAxisCount(model.axes), 1),
      LevelCount(model.axes) * std::max<size_t>(problem.programs().going_on.size(), 1)));
  return std::make_unique<FormulaEvaluator>(std::move(description), problem, learned, model);
}

absl::StatusOr<std::unique_ptr<const StateEvaluator>> MakeEvaluator(const RecordedProblem& problem,
                                                                    const KernelModel& model) {
  BlockEvaluator::Description description{.state_names = problem.state_names,
                                          .action_names = problem.action_names,
                                          .sign = model.negated ? -1.0 : 1.0};
  KTD_RETURN_IF_ERROR(BlockEvaluator::CheckModel(model, description, problem.state_names.size(),
                                                 std::max<size_t>(problem.action_names.size(), 1)));
  return std::make_unique<RecordedEvaluator>(std::move(description), model);
}

}  // namespace kerneltd
