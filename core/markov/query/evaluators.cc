#include "core/markov/query/evaluators.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/kernels/expansion_check.h"
#include "core/kernels/expansion_evaluator.h"
#include "core/markov/lattice/lattice_continuation.h"
#include "core/markov/problem/dynamics.h"
#include "core/markov/problem/markov_programs.h"
#include "core/markov/problem/markov_spec.h"
#include "core/markov/problem/program_inputs.h"
#include "core/markov/query/block_evaluator.h"
#include "core/markov/query/branch_indicators.h"
#include "core/markov/regression/state_layout.h"
#include "core/mdp/bellman.h"
#include "core/solvers/accuracy/evaluation_cost.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

void Fill(Columns& columns, size_t count, size_t rows, double value) {
  columns.Resize(count, rows);
  std::fill_n(columns.data(), count * rows, value);
}

// A model of the sampling solvers, which has an expansion for each step.
class FormulaEvaluator final : public BlockEvaluator {
 public:
  FormulaEvaluator(Description description, const MarkovProblem& problem, Program indicators,
                   const KernelModel& model)
      : BlockEvaluator(std::move(description), model.regions),
        problem_(problem),
        indicators_(std::move(indicators)),
        axes_(model.axes),
        expansions_(model.continuation.begin(), model.continuation.end()) {}

 private:
  absl::Status ValueActions(int step, const Columns& states, ActionValues& found) const override {
    auto& [observation, continuation, controls] = found;
    KTD_RETURN_IF_ERROR(ObserveRewards(problem_, step, states, Stops::kSeparate, observation));
    const std::vector<size_t>& going_on = problem_.programs().going_on;
    Fill(continuation, problem_.programs().actions.size(), states.rows(), 0);
    if (step == std::ssize(expansions_) || going_on.empty()) return absl::OkStatus();
    Locate(step, states, observation);
    Columns outputs;
    expansions_[step].EvaluateLevels(observation.features, observation.levels,
                                     static_cast<int>(going_on.size()), outputs);
    for (size_t output = 0; output < going_on.size(); ++output) {
      std::ranges::copy(outputs[output], continuation[going_on[output]].begin());
    }
    return absl::OkStatus();
  }

  void Locate(int step, const Columns& states, Observation& observation) const {
    if (states.count() == axes_.size()) return LocateStates(axes_, states, observation);
    Columns with_indicators(axes_.size(), states.rows());
    std::ranges::copy(states.all(), with_indicators.data());
    Columns indicators(indicators_.output_count(), states.rows());
    ProgramInputs(step, states).Run(indicators_, indicators);
    // A comparison that has no value is in a branch that is not taken.
    std::ranges::transform(indicators.all(), with_indicators[states.count()].data(),
                           [](double indicator) { return indicator == 1 ? 1.0 : 0.0; });
    LocateStates(axes_, with_indicators, observation);
  }

  const MarkovProblem& problem_;
  Program indicators_;
  std::span<const StateAxis> axes_;
  std::vector<ExpansionEvaluator> expansions_;
};

class LatticeEvaluator final : public BlockEvaluator {
 public:
  LatticeEvaluator(Description description, const MarkovProblem& problem,
                   lattice::LatticeContinuation terms, const KernelModel& model)
      : BlockEvaluator(std::move(description), model.regions),
        problem_(problem),
        terms_(std::move(terms)) {}

 private:
  absl::Status ValueActions(int step, const Columns& states, ActionValues& found) const override {
    auto& [observation, continuation, controls] = found;
    KTD_RETURN_IF_ERROR(ObserveRewards(problem_, step, states, Stops::kSeparate, observation));
    Fill(continuation, problem_.programs().actions.size(), states.rows(), 0);
    if (step > 0 && std::cmp_equal(step, problem_.spec().horizon)) return absl::OkStatus();
    terms_.Add(step, states, continuation);
    const std::span<double> values = continuation.all();
    for (size_t i = 0; i < values.size(); ++i) {
      if (std::isfinite(values[i])) continue;
      if (observation.known_rewards.all()[i] > -kInfinity) {
        return absl::InvalidArgumentError(problem_.programs().drawn_reward.field +
                                          " has no mean there");
      }
      values[i] = 0;
    }
    return absl::OkStatus();
  }

  const MarkovProblem& problem_;
  lattice::LatticeContinuation terms_;
};

// A lattice model of a problem with controls.
class ControlEvaluator final : public BlockEvaluator {
 public:
  ControlEvaluator(Description description, const MarkovProblem& problem,
                   lattice::LatticeContinuation terms, const KernelModel& model)
      : BlockEvaluator(std::move(description), model.regions),
        problem_(problem),
        terms_(std::move(terms)) {}

 private:
  absl::Status ValueActions(int step, const Columns& states, ActionValues& found) const override {
    auto& [observation, continuation, controls] = found;
    const MarkovPrograms& programs = problem_.programs();
    Fill(continuation, programs.actions.size(), states.rows(), 0);
    Fill(controls, programs.controls.size(), states.rows(),
         std::numeric_limits<double>::quiet_NaN());
    if (step > 0 && std::cmp_equal(step, problem_.spec().horizon)) {
      return ObserveRewards(problem_, step, states, Stops::kSeparate, observation);
    }
    const BestControls best = terms_.Search(step, states);
    KTD_RETURN_IF_ERROR(ObserveRewards(problem_, step, best.states, Stops::kSeparate, observation));
    for (size_t action : programs.going_on) {
      if (std::ranges::any_of(best.values[action],
                              [](double value) { return std::isnan(value); })) {
        return absl::InvalidArgumentError("a step from there has no value under some controls");
      }
      std::ranges::copy(best.values[action], observation.known_rewards[action].begin());
    }
    std::vector<double> values(states.rows());
    std::vector<int> actions(states.rows());
    Backup(observation, continuation, values, actions);
    for (size_t row = 0; row < states.rows(); ++row) {
      if (actions[row] == kStop || programs.actions[actions[row]].stops) continue;
      for (size_t i = 0; i < controls.count(); ++i)
        controls[i][row] = best.states[states.count() + i][row] + 0.0;
    }
    return absl::OkStatus();
  }

  const MarkovProblem& problem_;
  lattice::LatticeContinuation terms_;
};

class RecordedEvaluator final : public BlockEvaluator {
 public:
  RecordedEvaluator(Description description, const KernelModel& model)
      : BlockEvaluator(std::move(description), model.regions), expansion_(model.continuation[0]) {}

 private:
  absl::Status ValueActions(int /*step*/, const Columns& states,
                            ActionValues& found) const override {
    auto& [observation, continuation, controls] = found;
    expansion_.Evaluate(states, continuation);
    observation.stop_values.assign(states.rows(), -kInfinity);
    Fill(observation.known_rewards, continuation.count(), states.rows(), 0);
    return absl::OkStatus();
  }

  ExpansionEvaluator expansion_;
};

absl::Status Mismatch(absl::string_view part) {
  return absl::InvalidArgumentError(absl::StrCat("the model's ", part, " do not fit its problem"));
}

absl::Status CheckRegions(const KernelModel& model, size_t variable_count) {
  const auto sound = [&](const Box& region) {
    return region.size() == variable_count && std::ranges::all_of(region, [](Interval side) {
             return side.low <= side.high && std::isfinite(side.width());
           });
  };
  if (model.regions.empty() || !std::ranges::all_of(model.regions, sound))
    return Mismatch("regions");
  return absl::OkStatus();
}

// Checks the expansions of a model that has one for each step, and adds their cost to
// `description`.
absl::Status AdmitSteps(const KernelModel& model, size_t feature_count, double output_count,
                        BlockEvaluator::Description& description) {
  if (model.engine != EngineKind::kSampled) return Mismatch("engine and its terms");
  if (model.continuation.size() != std::max<size_t>(description.horizon, 1))
    return Mismatch("steps");
  for (const KernelExpansion& expansion : model.continuation) {
    KTD_RETURN_IF_ERROR(CheckExpansion(expansion));
    if (std::cmp_not_equal(expansion.feature_count, feature_count)) return Mismatch("features");
    if (expansion.output_count != output_count) return Mismatch("outputs");
  }
  description.nanoseconds +=
      EvaluationNanoseconds(model.continuation.front(), description.action_names.size());
  return absl::OkStatus();
}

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
    description.periods.push_back(variable.period);
  }
  for (const Control& control : spec.controls) description.control_names.push_back(control.name);
  for (const MarkovAction& action : spec.actions) description.action_names.push_back(action.name);
  description.nanoseconds = ObservationNanoseconds(problem);
  KTD_RETURN_IF_ERROR(CheckRegions(model, spec.state.size()));
  if (model.engine == EngineKind::kLattice) {
    KTD_ASSIGN_OR_RETURN(auto terms, lattice::LatticeContinuation::Create(problem, model));
    description.nanoseconds += terms.nanoseconds();
    if (!spec.controls.empty()) {
      return std::make_unique<ControlEvaluator>(std::move(description), problem, std::move(terms),
                                                model);
    }
    return std::make_unique<LatticeEvaluator>(std::move(description), problem, std::move(terms),
                                              model);
  }
  if (LatticeOnlyField(spec)) return Mismatch("engine and its terms");
  Program indicators =
      model.axes.size() > spec.state.size() ? BranchIndicatorsOf(problem.programs()) : Program();
  if (model.axes.size() != spec.state.size() + indicators.output_count() ||
      !std::ranges::all_of(model.axes, IsSound)) {
    return Mismatch("axes");
  }
  const size_t actions = std::max<size_t>(problem.programs().going_on.size(), 1);
  KTD_RETURN_IF_ERROR(AdmitSteps(model, std::max<size_t>(FeatureAxisCount(model.axes), 1),
                                 LevelCount(model.axes) * actions, description));
  return std::make_unique<FormulaEvaluator>(std::move(description), problem, std::move(indicators),
                                            model);
}

absl::StatusOr<std::unique_ptr<const StateEvaluator>> MakeEvaluator(const RecordedProblem& problem,
                                                                    const KernelModel& model) {
  BlockEvaluator::Description description{.state_names = problem.state_names,
                                          .periods = problem.periods,
                                          .action_names = problem.action_names,
                                          .sign = model.negated ? -1.0 : 1.0};
  KTD_RETURN_IF_ERROR(CheckRegions(model, problem.state_names.size()));
  KTD_RETURN_IF_ERROR(AdmitSteps(model, problem.state_names.size(),
                                 std::max<size_t>(problem.action_names.size(), 1), description));
  return std::make_unique<RecordedEvaluator>(std::move(description), model);
}

}  // namespace kerneltd
