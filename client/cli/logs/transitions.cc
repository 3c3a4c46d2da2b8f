#include "client/cli/logs/transitions.h"

#include <algorithm>
#include <optional>
#include <unordered_map>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/cli/logs/log_columns.h"
#include "client/cli/logs/log_episodes.h"
#include "client/cli/logs/log_states.h"
#include "client/cli/output.h"
#include "client/cli/tables/csv_input.h"
#include "client/csv/text.h"
#include "core/support/status_macros.h"

namespace kerneltd::cli {
namespace {

// The server's limit. Past it, the actions are most likely a continuous control.
constexpr int kMostActions = 1024;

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
absl::Status ReadActions(const CsvTable& table, size_t column, const std::vector<LoggedStep>& steps,
                         DecimalMark mark, v1::RecordedProblem& problem) {
  std::unordered_map<std::string, int> numbers;
  for (const LoggedStep& step : steps) {
    const std::string name(table.cell(step.row, column));
    const auto [action, is_new] =
        numbers.try_emplace(ActionKey(name, mark), problem.action_names_size());
    if (is_new) {
      const absl::Status valid =
          name.empty() || action->second == kMostActions
              ? BadValue(name, absl::StrCat("is past the limit of ", kMostActions, " actions"))
              : CheckUtf8(name);
      KTD_RETURN_IF_ERROR(AtCell(table, step.row, column, valid));
      problem.add_action_names(name);
    }
    problem.add_actions(action->second);
  }
  return absl::OkStatus();
}

absl::Status ReadStates(const CsvTable& table, const LogColumns& columns,
                        const std::vector<LoggedStep>& steps, DecimalMark mark,
                        v1::RecordedProblem& problem) {
  KTD_ASSIGN_OR_RETURN(const StateReader reader, StateReader::Create(table, columns.states, mark));
  for (const std::string& name : reader.Names()) {
    KTD_RETURN_IF_ERROR(CheckUtf8(name));
    problem.add_state_names(name);
  }
  std::vector<double> states;
  std::vector<double> next_states;
  for (const LoggedStep& step : steps) {
    for (size_t i = 0; i < columns.states.size(); ++i) {
      const LogColumns::State& state = columns.states[i];
      KTD_RETURN_IF_ERROR(reader.Append(i, step.row, state.column, states));
      const size_t row = step.next_row.value_or(step.row);
      const size_t column = state.next.value_or(state.column);
      // Nothing follows a terminal step, so its next state may be blank. Its own stands in.
      KTD_RETURN_IF_ERROR(step.terminal && IsBlank(table.cell(row, column))
                              ? reader.Append(i, step.row, state.column, next_states)
                              : reader.Append(i, row, column, next_states));
    }
  }
  problem.mutable_states()->Assign(states.begin(), states.end());
  problem.mutable_next_states()->Assign(next_states.begin(), next_states.end());
  return absl::OkStatus();
}

std::string Describe(const CsvTable& table, const LogColumns& columns,
                     const v1::RecordedProblem& problem) {
  const size_t steps = problem.terminal_size();
  std::string text = absl::StrCat("read ", columns.description, ". ", steps, " transitions, ",
                                  std::ranges::count(problem.terminal(), true), " terminal");
  if (steps < table.rows()) {
    absl::StrAppend(&text, "; ", table.rows() - steps, " last row(s) give only a next state");
  }
  std::vector<size_t> counts(problem.action_names_size());
  for (const uint32_t action : problem.actions()) ++counts[action];
  for (int action = 0; action < problem.action_names_size(); ++action) {
    absl::StrAppend(&text, action == 0 ? ". Actions: " : ", ", problem.action_names(action), " (",
                    counts[action], ")");
  }
  return text;
}

absl::Status ReadRows(const CsvTable& table, const Arguments& arguments,
                      v1::RecordedProblem& problem) {
  if (table.rows() == 0) return absl::InvalidArgumentError("there are no rows below the header");
  for (size_t row = 0; row < table.rows(); ++row) {
    KTD_RETURN_IF_ERROR(AtRow(table, row, table.CheckWidth(row)));
  }
  KTD_ASSIGN_OR_RETURN(const LogColumns columns,
                       FindLogColumns(table, arguments.List<std::string>("--state_columns")));
  KTD_RETURN_IF_ERROR(CheckNoTotalRow(table));
  const std::pair<std::optional<size_t>, google::protobuf::RepeatedField<double>*> amounts[] = {
      {columns.reward, problem.mutable_rewards()},
      {columns.cost, problem.mutable_costs()},
      {columns.probability ? columns.probability : columns.weight, problem.mutable_weights()}};
  std::vector<size_t> numeric;
  for (const auto& [column, field] : amounts) {
    if (column) numeric.push_back(*column);
  }
  for (const LogColumns::State& state : columns.states) {
    // The comma in a pair such as (0,1) is no decimal mark.
    if (table.cell(0, state.column).ends_with(')')) continue;
    numeric.insert(numeric.end(), {state.column, state.next.value_or(state.column)});
  }
  const DecimalMark mark = ChooseDecimalMark(arguments, table, numeric);

  KTD_ASSIGN_OR_RETURN(const std::vector<LoggedStep> steps, FindSteps(table, columns, mark));
  if (steps.empty()) return absl::InvalidArgumentError("no episode has more than one row");
  KTD_RETURN_IF_ERROR(ReadStates(table, columns, steps, mark, problem));
  for (const LoggedStep& step : steps) {
    problem.add_terminal(step.terminal);
    for (const auto& [column, field] : amounts) {
      if (!column) continue;
      KTD_ASSIGN_OR_RETURN(*field->Add(),
                           ReadCell(table, step.row, *column, ParseLoggedNumber, mark));
    }
  }
  if (columns.action) {
    KTD_RETURN_IF_ERROR(ReadActions(table, *columns.action, steps, mark, problem));
  }
  PrintError(Describe(table, columns, problem));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<v1::RecordedProblem> ReadTransitions(const std::string& path,
                                                    const Arguments& arguments,
                                                    TableReader& tables) {
  KTD_ASSIGN_OR_RETURN(const CsvTable table, tables.Read(path, {.section = kLogSection,
                                                                .required = {{"reward", "cost"}},
                                                                .takes_any_name = true}));
  // A mistyped --ignore is the cause of the refusal that would otherwise come first.
  KTD_RETURN_IF_ERROR(tables.CheckChoicesUsed());
  v1::RecordedProblem problem;
  KTD_RETURN_IF_ERROR(InFile(path, ReadRows(table, arguments, problem)));
  return problem;
}

}  // namespace kerneltd::cli
