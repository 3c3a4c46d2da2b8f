#include "core/markov/problem/dynamics.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/markov/problem/fault_causes.h"
#include "core/markov/problem/markov_programs.h"
#include "core/markov/problem/markov_spec.h"
#include "core/markov/problem/number_text.h"
#include "core/markov/problem/program_inputs.h"
#include "core/support/status_macros.h"
#include "core/support/whole_numbers.h"

namespace kerneltd {
namespace {

// The first row whose value is not finite and `matters`. Nearly always all are finite, which a pass
// with no branch shows quickly: adding one to an exponent of all ones carries into the sign bit.
template <typename Predicate>
std::optional<size_t> FirstNotFinite(std::span<const double> values, Predicate matters) {
  constexpr uint64_t kExponent = uint64_t{0x7ff} << 52;
  uint64_t carries = 0;
  for (double value : values) {
    carries |= (std::bit_cast<uint64_t>(value) & kExponent) + (uint64_t{1} << 52);
  }
  if (carries >> 63 == 0) return std::nullopt;
  for (size_t row = 0; row < values.size(); ++row) {
    if (!std::isfinite(values[row]) && matters(row)) return row;
  }
  return std::nullopt;
}

// The inputs for one batch, with the errors that speak of them.
class Batch : public ProgramInputs {
 public:
  Batch(const MarkovProblem& problem, int step, const Columns& states)
      : ProgramInputs(step, states), spec_(problem.spec()), programs_(problem.programs()) {}

  void Choose(std::optional<size_t> action) {
    action_ = action;
    if (action) SetAction(programs_.actions[*action]);
  }

  // `matters` says for each row whether its value is used.
  template <typename Predicate>
  absl::Status CheckFinite(const CompiledFormula& formula, const double* values,
                           Predicate matters) const {
    const std::optional<size_t> bad = FirstNotFinite({values, rows()}, matters);
    if (!bad) return absl::OkStatus();
    const absl::string_view fault = std::isnan(values[*bad]) ? " is NaN" : " is infinite";
    return Error(absl::StrCat(formula.field, fault), *bad,
                 CauseOfFault(programs_, formula.node, Slice(*bad, 1)));
  }

  // Blames a bound for a control that is not finite, since nothing else can make one so.
  absl::Status CheckBounds(const double* terminal) const {
    std::vector<double> values;
    for (size_t i = 0; i < spec_.controls.size(); ++i) {
      const double* control = columns()[spec_.state.size() + i];
      const auto lost = [&](size_t row) {
        return terminal[row] == 0 && !std::isfinite(control[row]);
      };
      if (!FirstNotFinite({control, rows()}, lost)) continue;
      values.resize(rows());
      const auto [low, high] = programs_.controls[i];
      for (const auto& [end, node] : {std::pair("min", low), std::pair("max", high)}) {
        Run(Program(programs_.graph, std::array{node}), std::array{values.data()});
        KTD_RETURN_IF_ERROR(
            CheckFinite({ListField("controls", i, end), node}, values.data(), lost));
      }
    }
    return absl::OkStatus();
  }

  absl::Status Error(absl::string_view fault, size_t row, absl::string_view reason = "") const {
    std::string text = absl::StrCat(fault, " where ", Describe(row));
    if (spec_.horizon > 0) absl::StrAppend(&text, ", t = ", step());
    if (action_ && !spec_.actions.empty()) {
      absl::StrAppend(&text, " and the action is ", spec_.actions[*action_].name);
    }
    return absl::InvalidArgumentError(absl::StrCat(text, reason));
  }

 private:
  std::string Describe(size_t row) const {
    std::vector<std::string> parts;
    const auto add = [&](const std::string& name, double value) {
      parts.push_back(absl::StrCat(name, " = ", NumberText(value)));
    };
    for (const StateVariable& variable : spec_.state)
      add(variable.name, columns()[parts.size()][row]);
    if (!action_ || programs_.actions[*action_].stops) return absl::StrJoin(parts, ", ");
    size_t column = parts.size();
    for (const Control& control : spec_.controls) {
      const double value = columns()[column++][row];
      if (std::isfinite(value)) add(control.name, value);
    }
    if (columns().size() > column) {
      Columns noise(spec_.noise.size(), 1);
      Slice(row, 1).Run(Program(programs_.graph, programs_.noise_values), noise);
      for (size_t i = 0; i < noise.count(); ++i) add(spec_.noise[i].name, noise[i][0]);
    }
    return absl::StrJoin(parts, ", ");
  }

  const MarkovSpec& spec_;
  const MarkovPrograms& programs_;
  std::optional<size_t> action_;
};

bool Always(size_t /*row*/) { return true; }

// Gives each terminal state its value, and every other state minus infinity.
absl::Status FindTerminalValues(const Batch& batch, const MarkovPrograms& programs, bool at_horizon,
                                double* terminal, double* values) {
  batch.Run(programs.ending, std::array{terminal, values});
  if (at_horizon) std::fill_n(terminal, batch.rows(), 1);
  KTD_RETURN_IF_ERROR(batch.CheckFinite(programs.terminal_when, terminal, Always));
  KTD_RETURN_IF_ERROR(batch.CheckFinite(programs.terminal_value, values,
                                        [&](size_t row) { return terminal[row] != 0; }));
  for (size_t row = 0; row < batch.rows(); ++row) {
    const double value = values[row];
    values[row] = terminal[row] != 0 ? value : -kInfinity;
  }
  return absl::OkStatus();
}

// Gives the action's reward, or minus infinity where it cannot be taken.
absl::Status FindKnownRewards(const Batch& batch, const MarkovPrograms::Action& action,
                              const double* terminal, double* allowed, double* rewards) {
  batch.Run(action.program, std::array{allowed, rewards});
  const size_t rows = batch.rows();
  for (size_t row = 0; row < rows; ++row) {
    const double given = allowed[row];
    allowed[row] = terminal[row] != 0 ? 0 : given;
  }
  if (absl::Status fault = batch.CheckFinite(action.allowed, allowed, Always); !fault.ok()) {
    if (!action.stops) KTD_RETURN_IF_ERROR(batch.CheckBounds(terminal));
    return fault;
  }
  KTD_RETURN_IF_ERROR(batch.CheckFinite(action.known_reward, rewards,
                                        [&](size_t row) { return allowed[row] != 0; }));
  for (size_t row = 0; row < rows; ++row) {
    const double reward = rewards[row];
    rewards[row] = allowed[row] != 0 ? reward : -kInfinity;
  }
  return absl::OkStatus();
}

void RaiseTo(std::span<double> best, const double* values) {
  for (size_t row = 0; row < best.size(); ++row) best[row] = std::max(best[row], values[row]);
}

bool AllWhole(std::span<const double> values) {
  uint64_t fractions = 0;
  for (double value : values) {
    fractions |= std::bit_cast<uint64_t>(Nearest(value) - value);
  }
  return fractions == 0;
}

absl::Status RoundToWhole(const Batch& batch, const std::string& field, std::span<double> values) {
  if (AllWhole(values)) return absl::OkStatus();
  for (size_t row = 0; row < values.size(); ++row) {
    const double whole = std::rint(values[row]);
    if (std::abs(values[row] - whole) > kWholeTolerance) {
      return batch.Error(absl::StrCat(field, " is ", NumberText(values[row])), row,
                         ", but the variable takes whole values only");
    }
    values[row] = whole;
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ObserveRewards(const MarkovProblem& problem, int step, const Columns& states,
                            Stops stops, Observation& observation) {
  const MarkovPrograms& programs = problem.programs();
  const size_t rows = states.rows();
  const auto has_column = [&](const MarkovPrograms::Action& action) {
    return stops == Stops::kSeparate || !action.stops;
  };
  const size_t column_count = std::ranges::count_if(programs.actions, has_column);
  observation.known_rewards.Resize(std::max<size_t>(column_count, 1), rows);
  observation.stop_values.resize(rows);
  const bool at_horizon =
      problem.spec().horizon > 0 && std::cmp_equal(step, problem.spec().horizon);
  if (at_horizon || column_count == 0) {
    std::fill_n(observation.known_rewards.data(), observation.known_rewards.count() * rows,
                -kInfinity);
  }

  const auto scratch = std::make_unique_for_overwrite<double[]>(4 * rows);
  double* const terminal = scratch.get();
  double* const allowed = terminal + rows;
  double* const stop_values = allowed + rows;
  const std::span<double> best(stop_values + rows, rows);
  Batch batch(problem, step, states);
  KTD_RETURN_IF_ERROR(
      FindTerminalValues(batch, programs, at_horizon, terminal, observation.stop_values.data()));
  if (at_horizon) return absl::OkStatus();

  std::ranges::copy(observation.stop_values, best.begin());
  size_t column = 0;
  for (size_t index = 0; index < programs.actions.size(); ++index) {
    const MarkovPrograms::Action& action = programs.actions[index];
    double* const rewards =
        has_column(action) ? observation.known_rewards[column++].data() : stop_values;
    batch.Choose(index);
    KTD_RETURN_IF_ERROR(FindKnownRewards(batch, action, terminal, allowed, rewards));
    if (!has_column(action)) RaiseTo(observation.stop_values, rewards);
    RaiseTo(best, rewards);
  }
  batch.Choose(std::nullopt);
  const auto stuck = FirstNotFinite(best, Always);
  if (!stuck) return absl::OkStatus();
  return batch.Error("no action is allowed", *stuck,
                     programs.controls.empty()
                         ? ": see allowed_when"
                         : ": see the controls' min and max, and allowed_when");
}

double ObservationNanoseconds(const MarkovProblem& problem) {
  size_t operations = problem.programs().ending.size();
  for (const auto& action : problem.programs().actions) operations += action.program.size() + 4;
  return operations / 2.0;
}

absl::Status TakeStep(const MarkovProblem& problem, int step, const Columns& states, size_t action,
                      const Columns& normals, Transition& transition) {
  const MarkovPrograms& programs = problem.programs();
  const size_t rows = states.rows();
  Columns noise(programs.noise.size(), rows);
  for (size_t i = 0; i < noise.count(); ++i) {
    programs.noise[i].FromNormals(normals[i].first(rows), noise[i]);
  }
  Batch batch(problem, step, states);
  batch.AddColumns(noise);
  batch.Choose(action);

  Columns& next = transition.next_states;
  next.Resize(programs.next_state.size(), rows);
  transition.drawn_rewards.resize(rows);
  absl::InlinedVector<double*, 16> outputs;
  for (size_t i = 0; i < next.count(); ++i) outputs.push_back(next[i].data());
  outputs.push_back(transition.drawn_rewards.data());
  batch.Run(programs.step, outputs);

  for (size_t i = 0; i < next.count(); ++i) {
    KTD_RETURN_IF_ERROR(batch.CheckFinite(programs.next_state[i], outputs[i], Always));
    if (!problem.spec().state[i].integer) continue;
    KTD_RETURN_IF_ERROR(RoundToWhole(batch, programs.next_state[i].field, next[i]));
  }
  return batch.CheckFinite(programs.drawn_reward, outputs.back(), Always);
}

absl::Status FindDiscounts(const MarkovProblem& problem, int step, const Columns& states,
                           size_t action, std::span<double> discounts) {
  Batch batch(problem, step, states);
  batch.Choose(action);
  batch.Run(problem.programs().discounting, std::array{discounts.data()});
  return batch.CheckFinite(problem.programs().discount, discounts.data(), Always);
}

}  // namespace kerneltd
