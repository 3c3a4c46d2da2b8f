#include "client/cli/transitions.h"

#include <iconv.h>

#include <optional>
#include <unordered_map>
#include <vector>

#include "absl/strings/ascii.h"
#include "client/cli/files.h"
#include "client/csv/text.h"
#include "core/support/status_macros.h"

namespace kerneltd::cli {
namespace {

// Protocol Buffers refuses any other string, with a message that names no line.
absl::Status CheckUtf8(std::string text) {
  std::string copy(text.size(), '\0');
  char* from = text.data();
  char* to = copy.data();
  size_t unread = text.size();
  size_t room = copy.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-8");
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  return unread == 0 ? absl::OkStatus() : BadValue(text, "is not UTF-8; save the file as UTF-8");
}

struct StateColumns {
  std::vector<size_t> current;
  std::vector<size_t> next;
};

absl::StatusOr<StateColumns> FindStateColumns(const CsvTable& table) {
  StateColumns columns;
  for (size_t column = 0; column < table.header().size(); ++column) {
    const std::string& name = table.header()[column];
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
    const std::string name = PlainName(table.header()[column]);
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

// Actions are numbered as they first appear. Letter case does not tell two apart.
absl::Status ReadActions(const CsvTable& table, size_t column, v1::RecordedProblem& problem) {
  std::unordered_map<std::string, int> numbers;
  for (size_t row = 0; row < table.rows(); ++row) {
    const std::string name(table.cell(row, column));
    const auto [action, is_new] =
        numbers.try_emplace(absl::AsciiStrToLower(name), problem.action_names_size());
    if (is_new) {
      KTD_RETURN_IF_ERROR(
          AtCell(table, row, column, name.empty() ? BadValue(name, "") : CheckUtf8(name)));
      problem.add_action_names(name);
    }
    problem.add_actions(action->second);
  }
  return absl::OkStatus();
}

absl::Status ReadTerminal(const CsvTable& table, size_t column, v1::RecordedProblem& problem) {
  for (size_t row = 0; row < table.rows(); ++row) {
    const absl::StatusOr<bool> ended = ParseTruth(table.cell(row, column));
    if (!ended.ok()) return AtCell(table, row, column, ended.status());
    problem.add_terminal(*ended);
  }
  return absl::OkStatus();
}

absl::Status ReadRows(const CsvTable& table, const Arguments& arguments,
                      v1::RecordedProblem& problem) {
  KTD_ASSIGN_OR_RETURN(const StateColumns state, FindStateColumns(table));
  for (const size_t column : state.current) problem.add_state_names(table.header()[column]);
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
        std::pair(state.next, problem.mutable_next_states()),
        std::pair(gain, reward ? problem.mutable_rewards() : problem.mutable_costs())}) {
    KTD_ASSIGN_OR_RETURN(const std::vector<double> numbers,
                         ReadNumbers(table, columns, mark, ParseNumber));
    field->Assign(numbers.begin(), numbers.end());
  }

  KTD_ASSIGN_OR_RETURN(const std::optional<size_t> action, table.FindColumn("action"));
  if (action) KTD_RETURN_IF_ERROR(ReadActions(table, *action, problem));
  // Reinforcement-learning logs have other names for it.
  for (const char* name : {"terminal", "terminated", "done"}) {
    KTD_ASSIGN_OR_RETURN(const std::optional<size_t> terminal, table.FindColumn(name));
    if (terminal) return ReadTerminal(table, *terminal, problem);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<v1::RecordedProblem> ReadTransitions(const std::string& path,
                                                    const Arguments& arguments) {
  KTD_ASSIGN_OR_RETURN(const CsvTable table, ReadCsvFile(path, {{"reward", "cost"}}));
  v1::RecordedProblem problem;
  KTD_RETURN_IF_ERROR(Located(path, ReadRows(table, arguments, problem)));
  return problem;
}

}  // namespace kerneltd::cli
