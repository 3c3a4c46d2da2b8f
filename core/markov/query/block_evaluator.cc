#include "core/markov/query/block_evaluator.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/markov/problem/number_text.h"
#include "core/mdp/bellman.h"
#include "core/mdp/lookahead.h"
#include "core/mdp/step_boxes.h"
#include "core/support/error_details.h"
#include "core/support/status_macros.h"
#include "core/support/wrap.h"

namespace kerneltd {
namespace {

constexpr size_t kBlockRows = 512;
// Of a difference quotient, as a share of the variable's size. It leaves a value's curvature, and
// the error of a search for controls, both near 1e-5 of a slope.
constexpr double kDifferenceStep = 1e-5;

// The two points whose chord gives the slope at `value`.
Interval Chord(double value, Interval region, bool integer, bool periodic) {
  if (integer)
    return periodic || value < region.high ? Interval{value, value + 1}
                                           : Interval{std::max(value - 1, region.low), value};
  const double step =
      kDifferenceStep * (region.low > 0 ? std::min(value, region.width()) : region.width());
  if (periodic) return {value - step, value + step};
  return {std::max(value - step, region.low), std::min(value + step, region.high)};
}

void WriteRows(const Columns& columns, std::span<double> rows) {
  for (size_t i = 0; i < columns.count(); ++i) {
    for (size_t row = 0; row < columns.rows(); ++row)
      rows[row * columns.count() + i] = columns[i][row];
  }
}

void Transpose(std::span<const double> rows, size_t width, Columns& columns) {
  columns.Resize(width, rows.size() / width);
  for (size_t i = 0; i < width; ++i) {
    const std::span<double> column = columns[i];
    for (size_t row = 0; row < column.size(); ++row) column[row] = rows[row * width + i];
  }
}

// Adding zero turns the -0 that negating a zero gives into 0.
double WithSign(double sign, double value) { return sign * value + 0.0; }

void WriteActionValues(const Observation& observation, const Columns& continuation, double sign,
                       std::span<double> action_values) {
  const size_t count = continuation.count();
  for (size_t action = 0; action < count; ++action) {
    for (size_t row = 0; row < continuation.rows(); ++row) {
      action_values[row * count + action] =
          WithSign(sign, observation.known_rewards[action][row] + continuation[action][row]);
    }
  }
}

}  // namespace

void BlockEvaluator::WrapPeriodic(Columns& states) const {
  for (size_t i = 0; i < description_.periods.size(); ++i) {
    if (!description_.periods[i]) continue;
    for (double& value : states[i]) {
      if (std::isfinite(value)) value = Wrap(value, *description_.periods[i]);
    }
  }
}

std::vector<double> BlockEvaluator::ValuesOrNan(int step, const Columns& states) const {
  std::vector<double> values(states.rows(), std::numeric_limits<double>::quiet_NaN());
  ActionValues found;
  if (ValueActions(step, states, found).ok()) {
    Backup(found.observation, found.continuation, values);
    for (double& value : values) value = WithSign(description_.sign, value);
  } else if (states.rows() > 1) {
    Columns state;
    for (size_t row = 0; row < states.rows(); ++row) {
      SliceRows(states, row, 1, state);
      values[row] = ValuesOrNan(step, state)[0];
    }
  }
  return values;
}

void BlockEvaluator::FindGradients(int step, const Columns& states,
                                   std::span<double> gradients) const {
  Columns slopes(states.count(), states.rows());
  for (size_t i = 0; i < states.count(); ++i) {
    const bool integer = !description_.integer.empty() && description_.integer[i];
    const bool periodic = !description_.periods.empty() && description_.periods[i];
    Columns below = states;
    Columns above = states;
    for (size_t row = 0; row < states.rows(); ++row) {
      const Interval chord = Chord(states[i][row], BoxAt(regions_, step)[i], integer, periodic);
      below[i][row] = chord.low;
      above[i][row] = chord.high;
      slopes[i][row] = chord.width();
    }
    WrapPeriodic(below);
    WrapPeriodic(above);
    const std::vector<double> lows = ValuesOrNan(step, below);
    const std::vector<double> highs = ValuesOrNan(step, above);
    for (size_t row = 0; row < states.rows(); ++row)
      slopes[i][row] = (highs[row] - lows[row]) / slopes[i][row];
  }
  WriteRows(slopes, gradients);
}

absl::Status BlockEvaluator::CheckRows(size_t step, const Columns& states, size_t first_row) const {
  const Box& region = BoxAt(regions_, step);
  const size_t width = region.size();
  for (size_t i = 0; i < width; ++i) {
    const bool integer = !description_.integer.empty() && description_.integer[i];
    for (size_t entry = 0; entry < states.rows(); ++entry) {
      const double value = states[i][entry];
      if (region[i].Contains(value) && (!integer || value == std::floor(value))) continue;
      const size_t row = first_row + entry;
      const std::string fault =
          absl::StrCat("row ", row, " of states: ", description_.state_names[i], " is ",
                       NumberText(value), ", but ");
      if (!std::isfinite(value)) {
        return WithRow(absl::InvalidArgumentError(fault + "it must be finite"), row);
      }
      if (region[i].Contains(value)) {
        return WithRow(absl::InvalidArgumentError(fault + "it takes whole values only"), row);
      }
      return WithRow(absl::OutOfRangeError(absl::StrCat(fault, "the trained region is [",
                                                        NumberText(region[i].low), ", ",
                                                        NumberText(region[i].high), "]")),
                     row);
    }
  }
  return absl::OkStatus();
}

absl::Status BlockEvaluator::NameBadRow(int step, const Columns& states, size_t first_row) const {
  Columns state;
  ActionValues found;
  for (size_t row = 0; row < states.rows(); ++row) {
    SliceRows(states, row, 1, state);
    const absl::Status status = ValueActions(step, state, found);
    if (status.ok()) continue;
    return WithRow(
        {status.code(), absl::StrCat("row ", first_row + row, " of states: ", status.message())},
        first_row + row);
  }
  return absl::InternalError("a block of states failed, but none of its rows");
}

absl::Status BlockEvaluator::Evaluate(size_t step, std::span<const double> states,
                                      const Decisions& decisions, size_t first_row) const {
  const size_t horizon = description_.horizon;
  if (step > horizon) {
    return horizon > 0 ? absl::OutOfRangeError(
                             absl::StrCat("step is ", step, ", but the horizon is ", horizon))
                       : absl::InvalidArgumentError(
                             absl::StrCat("step is ", step, ", but the problem has no horizon"));
  }
  const size_t width = description_.state_names.size();
  Columns block;
  ActionValues found;
  const auto& [observation, continuation, controls] = found;
  for (size_t first = 0; first < decisions.values.size(); first += kBlockRows) {
    const size_t count = std::min(kBlockRows, decisions.values.size() - first);
    Transpose(states.subspan(first * width, count * width), width, block);
    WrapPeriodic(block);
    KTD_RETURN_IF_ERROR(CheckRows(step, block, first_row + first));
    if (!ValueActions(static_cast<int>(step), block, found).ok()) {
      return NameBadRow(static_cast<int>(step), block, first_row + first);
    }
    const std::span<double> values = decisions.values.subspan(first, count);
    Backup(observation, continuation, values,
           decisions.actions.empty() ? decisions.actions : decisions.actions.subspan(first, count));
    for (double& value : values) value = WithSign(description_.sign, value);
    if (!decisions.controls.empty())
      WriteRows(controls, decisions.controls.subspan(first * controls.count()));
    if (!decisions.gradients.empty())
      FindGradients(static_cast<int>(step), block, decisions.gradients.subspan(first * width));
    if (decisions.action_values.empty()) continue;
    WriteActionValues(observation, continuation, description_.sign,
                      decisions.action_values.subspan(first * continuation.count()));
  }
  return absl::OkStatus();
}

absl::Status BlockEvaluator::Choose(int step, const Columns& states, GreedyChoices& choices) const {
  ActionValues found;
  KTD_RETURN_IF_ERROR(ValueActions(step, states, found));
  choices.values.resize(states.rows());
  choices.actions.resize(states.rows());
  Backup(found.observation, found.continuation, choices.values, choices.actions);
  choices.controls = std::move(found.controls);
  return absl::OkStatus();
}

}  // namespace kerneltd
