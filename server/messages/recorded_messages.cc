#include "server/messages/recorded_messages.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "core/markov/problem/markov_spec.h"
#include "core/recorded/recorded_rows.h"
#include "core/support/status_macros.h"
#include "server/messages/invalid_field.h"

namespace kerneltd {
namespace {

using Numbers = google::protobuf::RepeatedField<double>;

absl::StatusOr<std::vector<std::string>> ParseNames(
    absl::string_view field, const google::protobuf::RepeatedPtrField<std::string>& names,
    size_t most) {
  if (std::cmp_greater(names.size(), most)) {
    return InvalidField(absl::StrCat("the length of ", field), names.size(), "the limit is ", most);
  }
  std::set<std::string> seen;
  for (const std::string& name : names) {
    const std::string entry = absl::StrCat(field, "[", seen.size(), "]");
    if (name.empty() || name.size() > kMaxNameLength) {
      return InvalidField(entry, Quoted(name), "a name has from 1 to ", kMaxNameLength, " bytes");
    }
    if (!seen.insert(name).second) return InvalidField(entry, Quoted(name), "that name is taken");
  }
  return std::vector<std::string>(names.begin(), names.end());
}

absl::Status ParsePeriods(const v1::RecordedProblem& message, RecordedProblem& problem) {
  const std::vector<std::string>& names = problem.state_names;
  for (int i = 0; i < message.periodic_size(); ++i) {
    const v1::PeriodicVariable& variable = message.periodic(i);
    const std::string entry = absl::StrCat("recorded.periodic[", i, "]");
    const size_t axis = std::ranges::find(names, variable.name()) - names.begin();
    if (axis == names.size()) {
      return InvalidField(entry + ".name", Quoted(variable.name()), "the state variables are ",
                          absl::StrJoin(names, ", "));
    }
    if (!variable.has_min() || !variable.has_max()) {
      return MissingField(entry + (variable.has_min() ? ".max" : ".min"), "give both ends");
    }
    const Interval period{variable.min(), variable.max()};
    if (!(-kMaxStateSize <= period.low && period.low < period.high &&
          period.high <= kMaxStateSize)) {
      return InvalidField(entry + ".max", period.high, "it must be above the min of ", period.low,
                          ", and both no larger in size than ", kMaxStateSize);
    }
    problem.periods.resize(names.size());
    if (problem.periods[axis]) {
      return InvalidField(entry + ".name", Quoted(variable.name()), "it has a period already");
    }
    problem.periods[axis] = period;
  }
  return absl::OkStatus();
}

absl::Status CheckLength(absl::string_view field, size_t length, size_t rows, size_t per_row = 1) {
  if (length == rows * per_row) return absl::OkStatus();
  return InvalidField(absl::StrCat("the length of ", field), length, "the ", rows,
                      " rows of recorded.states need ", rows * per_row);
}

absl::Status CheckNumbers(absl::string_view field, const Numbers& numbers, size_t rows,
                          size_t per_row = 1) {
  KTD_RETURN_IF_ERROR(CheckLength(field, numbers.size(), rows, per_row));
  for (int i = 0; i < numbers.size(); ++i) {
    if (std::abs(numbers[i]) <= kMaxStateSize) continue;
    return InvalidField(absl::StrCat(field, "[", i, "], in row ", i / per_row, ","), numbers[i],
                        "it must be a number no larger in size than ", kMaxStateSize);
  }
  return absl::OkStatus();
}

absl::StatusOr<Columns> ParseStates(absl::string_view field, const Numbers& numbers, size_t rows,
                                    size_t size) {
  KTD_RETURN_IF_ERROR(CheckNumbers(field, numbers, rows, size));
  Columns states(size, rows);
  const double* number = numbers.data();
  for (size_t row = 0; row < rows; ++row) {
    for (size_t axis = 0; axis < size; ++axis) states[axis][row] = *number++;
  }
  return states;
}

absl::StatusOr<std::vector<uint32_t>> ParseActions(const v1::RecordedProblem& message,
                                                   size_t rows) {
  if (message.action_names().empty()) {
    if (message.actions().empty()) return std::vector<uint32_t>(rows);
    return MissingField("recorded.action_names", "recorded.actions are indexes into it");
  }
  KTD_RETURN_IF_ERROR(CheckLength("recorded.actions", message.actions_size(), rows));
  for (int row = 0; row < message.actions_size(); ++row) {
    if (std::cmp_less(message.actions(row), message.action_names_size())) continue;
    return InvalidField(absl::StrCat("recorded.actions[", row, "]"), message.actions(row),
                        "there are only ", message.action_names_size(),
                        " action names, counted from 0");
  }
  return std::vector<uint32_t>(message.actions().begin(), message.actions().end());
}

absl::Status ParseRewards(const v1::RecordedProblem& message, size_t count, RecordedRows& rows) {
  if (message.rewards().empty() == message.costs().empty()) {
    return absl::InvalidArgumentError("give exactly one of recorded.rewards and recorded.costs");
  }
  rows.negated = message.rewards().empty();
  const Numbers& numbers = rows.negated ? message.costs() : message.rewards();
  KTD_RETURN_IF_ERROR(
      CheckNumbers(rows.negated ? "recorded.costs" : "recorded.rewards", numbers, count));
  for (const double number : numbers) rows.rewards.push_back(rows.negated ? -number : number);
  return absl::OkStatus();
}

absl::Status CheckEveryActionIsTaken(const std::vector<std::string>& names,
                                     const RecordedRows& rows) {
  std::vector<bool> taken(std::max<size_t>(names.size(), 1));
  for (const uint32_t action : rows.actions) taken[action] = true;
  const size_t action = std::ranges::find(taken, false) - taken.begin();
  if (action == taken.size()) return absl::OkStatus();
  return InvalidField(absl::StrCat("recorded.action_names[", action, "]"), Quoted(names[action]),
                      "no row takes it, so nothing can be learned of it");
}

// Leaves out the rows of weight zero, which never happen.
absl::Status ApplyWeights(const Numbers& weights, RecordedRows& rows) {
  if (weights.empty()) return absl::OkStatus();
  KTD_RETURN_IF_ERROR(CheckNumbers("recorded.weights", weights, rows.size()));
  std::vector<size_t> kept;
  for (int row = 0; row < weights.size(); ++row) {
    if (weights[row] < 0) {
      return InvalidField(absl::StrCat("recorded.weights[", row, "]"), weights[row],
                          "a probability or a count cannot be negative");
    }
    if (weights[row] > 0) kept.push_back(row);
  }
  if (kept.empty()) return InvalidField("each of recorded.weights", 0, "some row must happen");
  rows.weights.assign(weights.begin(), weights.end());
  if (kept.size() < rows.size()) rows = rows.Select(kept);
  return absl::OkStatus();
}

absl::StatusOr<size_t> CountRows(const v1::RecordedProblem& message) {
  const int size = message.state_names_size();
  if (message.states().empty()) return MissingField("recorded.states", "give at least one row");
  if (message.states_size() % size != 0) {
    return InvalidField("the length of recorded.states", message.states_size(),
                        "it must be a multiple of the ", size, " state names");
  }
  const size_t count = message.states_size() / size;
  if (count <= kMaxRecordedRows) return count;
  return InvalidField("the number of rows in recorded.states", count, "the limit is ",
                      kMaxRecordedRows);
}

}  // namespace

absl::StatusOr<RecordedProblem> ParseRecordedDescription(const v1::RecordedProblem& message) {
  if (message.state_names().empty()) {
    return MissingField("recorded.state_names", "name each state variable");
  }
  RecordedProblem problem;
  KTD_ASSIGN_OR_RETURN(problem.state_names, ParseNames("recorded.state_names",
                                                       message.state_names(), kMaxStateVariables));
  KTD_ASSIGN_OR_RETURN(problem.action_names,
                       ParseNames("recorded.action_names", message.action_names(), kMaxActions));
  KTD_RETURN_IF_ERROR(ParsePeriods(message, problem));
  if (!message.has_discount()) return MissingField("recorded.discount", "give one from 0 to 1");
  problem.discount = message.discount();
  if (!(problem.discount >= 0 && problem.discount <= 1)) {
    return InvalidField("recorded.discount", problem.discount, "it must be from 0 to 1");
  }
  return problem;
}

absl::StatusOr<RecordedProblem> ParseRecordedProblem(const v1::RecordedProblem& message) {
  KTD_ASSIGN_OR_RETURN(RecordedProblem problem, ParseRecordedDescription(message));
  KTD_ASSIGN_OR_RETURN(const size_t count, CountRows(message));
  const size_t size = problem.state_names.size();
  auto rows = std::make_shared<RecordedRows>();
  KTD_ASSIGN_OR_RETURN(rows->states, ParseStates("recorded.states", message.states(), count, size));
  KTD_ASSIGN_OR_RETURN(rows->next_states,
                       ParseStates("recorded.next_states", message.next_states(), count, size));
  KTD_ASSIGN_OR_RETURN(rows->actions, ParseActions(message, count));
  KTD_RETURN_IF_ERROR(ParseRewards(message, count, *rows));
  if (!message.terminal().empty()) {
    KTD_RETURN_IF_ERROR(CheckLength("recorded.terminal", message.terminal_size(), count));
  }
  rows->terminal.assign(message.terminal().begin(), message.terminal().end());
  rows->terminal.resize(count);
  KTD_RETURN_IF_ERROR(ApplyWeights(message.weights(), *rows));
  KTD_RETURN_IF_ERROR(CheckEveryActionIsTaken(problem.action_names, *rows));
  if (problem.discount == 1 && std::ranges::count(rows->terminal, true) == 0) {
    return InvalidField("recorded.discount", 1,
                        "no row is marked in recorded.terminal, so the sum would never end");
  }
  problem.rows = std::move(rows);
  return problem;
}

}  // namespace kerneltd
