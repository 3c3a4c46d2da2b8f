#include "client/cli/transitions.h"

#include <simdjson.h>

#include <algorithm>
#include <optional>
#include <unordered_map>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "client/cli/csv_input.h"
#include "client/csv/text.h"
#include "core/support/status_macros.h"

namespace kerneltd::cli {
namespace {

// Protocol Buffers refuses any other string, with a message that names no line.
absl::Status CheckUtf8(std::string_view text) {
  if (simdjson::validate_utf8(text)) return absl::OkStatus();
  return BadValue(text, "is not UTF-8; save the file as UTF-8");
}

struct StateColumns {
  std::vector<size_t> current;
  std::vector<size_t> next;
};

absl::StatusOr<StateColumns> FindStateColumns(const CsvTable& table) {
  StateColumns columns;
  for (size_t column = 0; column < table.header().size(); ++column) {
    const std::string& name = table.names()[column];
    if (name.empty()) continue;
    KTD_ASSIGN_OR_RETURN(std::optional<size_t> next, table.FindColumn("next_" + name));
    if (!next) {
      KTD_ASSIGN_OR_RETURN(next, table.FindColumn(name + "_next"));
    }
    // A log kept for SARSA has a next action, which is no part of the state.
    if (!next || PlainName(name) == "action") continue;
    KTD_RETURN_IF_ERROR(table.FindColumn(name).status());
    KTD_RETURN_IF_ERROR(CheckUtf8(name));
    columns.current.push_back(column);
    columns.next.push_back(*next);
  }
  // Dropping a misspelt variable would quietly train another problem.
  for (size_t column = 0; column < table.header().size(); ++column) {
    const std::string name = PlainName(table.names()[column]);
    if ((name.starts_with("next_") || name.ends_with("_next")) && name != "next_action" &&
        name != "action_next" && std::ranges::count(columns.next, column) == 0) {
      return BadValue(table.header()[column], "has no column for the state before it");
    }
  }
  if (columns.current.empty()) {
    return absl::InvalidArgumentError(
        "the header has no state: each variable needs two columns, such as x and next_x");
  }
  return columns;
}

// The same for "Buy" and "buy.", and for 1 and 1.0.
std::string ActionKey(std::string_view name, DecimalMark mark) {
  if (std::ranges::none_of(name, absl::ascii_isalpha)) {
    const absl::StatusOr<double> number = ParseAmount(name, mark);
    return number.ok() ? absl::StrFormat("%.17g", *number + 0.0) : std::string(name);
  }
  RemoveSuffix(name, ".");
  return absl::AsciiStrToLower(std::string(name));
}

// Actions are numbered as they first appear.
absl::Status ReadActions(const CsvTable& table, size_t column, DecimalMark mark,
                         v1::RecordedProblem& problem) {
  std::unordered_map<std::string, int> numbers;
  for (size_t row = 0; row < table.rows(); ++row) {
    const std::string name(table.cell(row, column));
    const auto [action, is_new] =
        numbers.try_emplace(ActionKey(name, mark), problem.action_names_size());
    if (is_new) {
      KTD_RETURN_IF_ERROR(
          AtCell(table, row, column, name.empty() ? BadValue(name, "") : CheckUtf8(name)));
      problem.add_action_names(name);
    }
    problem.add_actions(action->second);
  }
  return absl::OkStatus();
}

absl::Status ReadTerminal(const CsvTable& table, v1::RecordedProblem& problem) {
  KTD_ASSIGN_OR_RETURN(const std::optional<size_t> column, table.FindColumn("terminal"));
  for (size_t row = 0; column && row < table.rows(); ++row) {
    KTD_ASSIGN_OR_RETURN(const bool ended, ReadCell(table, row, *column, ParseTruth));
    problem.add_terminal(ended);
  }
  return absl::OkStatus();
}

// Nothing follows a terminal row, so its next state may be blank. Its own state stands in.
absl::Status ReadNextStates(const CsvTable& table, const StateColumns& state, DecimalMark mark,
                            v1::RecordedProblem& problem) {
  for (size_t row = 0; row < table.rows(); ++row) {
    const bool ended = !problem.terminal().empty() && problem.terminal(static_cast<int>(row));
    for (size_t variable = 0; variable < state.next.size(); ++variable) {
      const bool blank = ended && table.cell(row, state.next[variable]).empty();
      const size_t column = (blank ? state.current : state.next)[variable];
      KTD_ASSIGN_OR_RETURN(const double next, ReadCell(table, row, column, ParseNumber, mark));
      problem.add_next_states(next);
    }
  }
  return absl::OkStatus();
}

absl::Status ReadRows(const CsvTable& table, const Arguments& arguments,
                      v1::RecordedProblem& problem) {
  KTD_ASSIGN_OR_RETURN(const StateColumns state, FindStateColumns(table));
  KTD_RETURN_IF_ERROR(CheckNoTotalRow(table));
  for (const size_t column : state.current) problem.add_state_names(table.names()[column]);
  KTD_ASSIGN_OR_RETURN(const std::optional<size_t> reward, table.FindColumn("reward"));
  KTD_ASSIGN_OR_RETURN(const std::optional<size_t> cost, table.FindColumn("cost"));
  if (reward && cost) return absl::InvalidArgumentError("keep a reward or a cost column, not both");
  const std::vector<size_t> gain = {reward ? *reward : *cost};

  std::vector<size_t> numeric = gain;
  numeric.insert(numeric.end(), state.current.begin(), state.current.end());
  numeric.insert(numeric.end(), state.next.begin(), state.next.end());
  const DecimalMark mark = ChooseDecimalMark(arguments, table, numeric);
  for (const auto& [columns, field] :
       {std::pair(state.current, problem.mutable_states()),
        std::pair(gain, reward ? problem.mutable_rewards() : problem.mutable_costs())}) {
    KTD_ASSIGN_OR_RETURN(const std::vector<double> numbers,
                         ReadNumbers(table, columns, mark, ParseNumber));
    field->Assign(numbers.begin(), numbers.end());
  }

  KTD_ASSIGN_OR_RETURN(const std::optional<size_t> action, table.FindColumn("action"));
  if (action) KTD_RETURN_IF_ERROR(ReadActions(table, *action, mark, problem));
  KTD_RETURN_IF_ERROR(ReadTerminal(table, problem));
  return ReadNextStates(table, state, mark, problem);
}

}  // namespace

absl::StatusOr<v1::RecordedProblem> ReadTransitions(const std::string& path,
                                                    const Arguments& arguments,
                                                    TableReader& tables) {
  KTD_ASSIGN_OR_RETURN(
      const CsvTable table,
      tables.Read(path, {"transitions", {{"reward", "cost"}}, /*takes_any_name=*/true}));
  v1::RecordedProblem problem;
  KTD_RETURN_IF_ERROR(InFile(path, ReadRows(table, arguments, problem)));
  return problem;
}

}  // namespace kerneltd::cli
