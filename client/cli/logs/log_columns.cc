#include "client/cli/logs/log_columns.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/csv/column_namer.h"
#include "client/csv/text.h"
#include "core/support/status_macros.h"

namespace kerneltd::cli {
namespace {

using State = LogColumns::State;

// Far more than a state and its next have. Pairing takes the square of this.
constexpr size_t kMostColumns = 1024;

constexpr std::pair<const char*, std::optional<size_t> LogColumns::*> kRoles[] = {
    {"action", &LogColumns::action},    {"reward", &LogColumns::reward},
    {"cost", &LogColumns::cost},        {"probability", &LogColumns::probability},
    {"weight", &LogColumns::weight},    {"terminal", &LogColumns::terminal},
    {"done", &LogColumns::done},        {"truncated", &LogColumns::truncated},
    {"episode", &LogColumns::episode},  {"step", &LogColumns::step},
    {"is_first", &LogColumns::is_first}};

// A variable called `t` or `r` has been given one of our names, so its own heading is tried too.
absl::StatusOr<State> WithPartner(const CsvTable& table, size_t column) {
  const std::string& heading = table.header()[column];
  const std::string& name = table.names()[column];
  for (const std::string& label : {heading, name}) {
    for (const std::string& after : {"next_" + label, label + "_next", label + "'"}) {
      KTD_ASSIGN_OR_RETURN(const std::optional<size_t> next, table.FindColumn(after));
      if (!next) continue;
      KTD_RETURN_IF_ERROR(table.FindColumn(name).status());
      return State{label, column, next};
    }
  }
  return State{heading, column};
}

absl::StatusOr<std::vector<State>> PairedStates(const CsvTable& table) {
  std::vector<State> states;
  for (size_t column = 0; column < table.names().size(); ++column) {
    if (table.names()[column].empty()) continue;
    KTD_ASSIGN_OR_RETURN(State state, WithPartner(table, column));
    // A log kept for SARSA has a next action, which is no part of the state.
    if (state.next && table.names()[*state.next] != "next_action") states.push_back(state);
  }
  return states;
}

absl::StatusOr<std::vector<State>> ListedStates(const CsvTable& table,
                                                const std::vector<std::string>& listed) {
  std::vector<State> states;
  for (const std::string& name : listed) {
    KTD_ASSIGN_OR_RETURN(const std::optional<size_t> named, table.FindColumn(name));
    const auto& header = table.header();
    const size_t column =
        named.value_or(std::ranges::find(header, HeadingKey(name), HeadingKey) - header.begin());
    if (column == header.size()) {
      return BadValue(name, "is not among the columns: " + absl::StrJoin(header, ", "));
    }
    if (std::ranges::count(states, column, &State::column) > 0) {
      return BadValue(name, "is listed twice");
    }
    KTD_ASSIGN_OR_RETURN(states.emplace_back(), WithPartner(table, column));
    states.back().name = name;
    if (states.back().next.has_value() != states.front().next.has_value()) {
      return absl::InvalidArgumentError(absl::StrCat("only one of ", listed.front(), " and ", name,
                                                     " has a column for the next state"));
    }
  }
  return states;
}

bool IsFilled(const CsvTable& table, size_t column) {
  for (size_t row = 0; row < table.rows(); ++row) {
    if (!IsBlank(table.cell(row, column))) return true;
  }
  return false;
}

absl::Status CheckNoneLeft(const CsvTable& table, const std::vector<bool>& used, bool has_state) {
  const ColumnNamer namer(kLogSection);
  std::vector<std::string> left;
  for (size_t column = 0; column < used.size(); ++column) {
    const std::string& name = table.names()[column];
    // Data frames write their index first, with no heading.
    if (column > 0 && table.header()[column].empty() && IsFilled(table, column)) {
      return absl::InvalidArgumentError(
          absl::StrCat("column ", column + 1, " has no heading; name it or remove it"));
    }
    const bool is_bookkeeping = std::ranges::count(namer.ours(), name) > 0 && name != "state" &&
                                (!name.starts_with("next_") || name == "next_action");
    if (used[column] || name.empty() || is_bookkeeping || !IsFilled(table, column)) continue;
    left.push_back(table.header()[column]);
  }
  const std::string list = absl::StrJoin(left, ",");
  if (!has_state) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the header has no state. Each variable needs two columns, such as x and next_x, and "
        "--column=next_x=NAME renames one; or, if the log has one row a step, list them: "
        "--state_columns='",
        list, "'"));
  }
  if (left.empty()) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      "these columns are not understood: ", list,
      ". A state variable needs two, such as x and next_x, and --column=OURS=THEIRS renames one. "
      "To go on without them, pass --ignore='",
      list, "'"));
}

}  // namespace

absl::StatusOr<LogColumns> FindLogColumns(const CsvTable& table,
                                          const std::vector<std::string>& state_columns) {
  const std::vector<std::string>& header = table.header();
  if (header.size() > kMostColumns) {
    return absl::InvalidArgumentError(absl::StrCat("the header has ", header.size(),
                                                   " columns, but the limit is ", kMostColumns));
  }
  const auto states =
      state_columns.empty() ? PairedStates(table) : ListedStates(table, state_columns);
  KTD_RETURN_IF_ERROR(state_columns.empty() ? states.status()
                                            : Located("--state_columns", states.status()));
  LogColumns columns{.states = *states};
  std::vector<bool> used(header.size());
  std::vector<std::string> parts;
  for (const State& state : columns.states) {
    used[state.column] = used[state.next.value_or(state.column)] = true;
    parts.push_back(header[state.column]);
  }
  parts = {absl::StrJoin(parts, ", ") + " as the state"};
  for (const auto& [role, member] : kRoles) {
    KTD_ASSIGN_OR_RETURN(const std::optional<size_t> column, table.FindColumn(role));
    if (!column) continue;
    // A state called `weight` is only that, but a state called `cost` is also what is paid.
    const bool pays = member == &LogColumns::reward || member == &LogColumns::cost;
    if (used[*column] && !(pays && HeadingKey(header[*column]) == role)) continue;
    columns.*member = column;
    used[*column] = true;
    parts.push_back(absl::StrCat(header[*column], " as ", role));
  }
  columns.description = absl::StrJoin(parts, "; ");
  KTD_RETURN_IF_ERROR(CheckNoneLeft(table, used, !columns.states.empty()));
  if (columns.reward.has_value() == columns.cost.has_value()) {
    return absl::InvalidArgumentError(
        "there must be a reward or a cost column, and not both; --ignore passes over one");
  }
  if (columns.probability && columns.weight) {
    return absl::InvalidArgumentError(
        absl::StrCat("both ", header[*columns.probability], " and ", header[*columns.weight],
                     " would weight the rows; pass over one with --ignore"));
  }
  return columns;
}

}  // namespace kerneltd::cli
