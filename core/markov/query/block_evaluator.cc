#include "core/markov/query/block_evaluator.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "core/markov/problem/number_text.h"
#include "core/markov/regression/survey.h"
#include "core/solvers/bellman.h"
#include "core/solvers/lookahead.h"
#include "core/support/error_details.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

constexpr size_t kBlockRows = 512;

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

absl::Status BlockEvaluator::CheckRows(size_t step, std::span<const double> states,
                                       size_t first_row) const {
  const Box& region = BoxAt(regions_, step);
  const size_t width = region.size();
  for (size_t i = 0; i < width; ++i) {
    const bool integer = !description_.integer.empty() && description_.integer[i];
    for (size_t entry = i; entry < states.size(); entry += width) {
      const double value = states[entry];
      if (region[i].Contains(value) && (!integer || value == std::floor(value))) continue;
      const size_t row = first_row + entry / width;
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
  Observation observation;
  Columns continuation;
  for (size_t row = 0; row < states.rows(); ++row) {
    SliceRows(states, row, 1, state);
    const absl::Status status = ValueActions(step, state, observation, continuation);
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
  Observation observation;
  Columns continuation;
  for (size_t first = 0; first < decisions.values.size(); first += kBlockRows) {
    const size_t count = std::min(kBlockRows, decisions.values.size() - first);
    const std::span<const double> rows = states.subspan(first * width, count * width);
    KTD_RETURN_IF_ERROR(CheckRows(step, rows, first_row + first));
    Transpose(rows, width, block);
    if (!ValueActions(static_cast<int>(step), block, observation, continuation).ok()) {
      return NameBadRow(static_cast<int>(step), block, first_row + first);
    }
    const std::span<double> values = decisions.values.subspan(first, count);
    Backup(observation, continuation, values,
           decisions.actions.empty() ? decisions.actions : decisions.actions.subspan(first, count));
    for (double& value : values) value = WithSign(description_.sign, value);
    if (decisions.action_values.empty()) continue;
    WriteActionValues(observation, continuation, description_.sign,
                      decisions.action_values.subspan(first * continuation.count()));
  }
  return absl::OkStatus();
}

}  // namespace kerneltd
