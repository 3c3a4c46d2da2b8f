#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "client/cli/command.h"
#include "client/cli/commands/evaluate_rows.h"
#include "client/cli/output.h"
#include "client/cli/tables/query_rows.h"
#include "client/cli/tables/table_reader.h"
#include "client/csv/text.h"
#include "core/support/status_macros.h"

namespace kerneltd::cli {
namespace {

using enum Flag::Type;

void AppendPrefixed(const std::string& prefix, const auto& names, absl::Span<const double> cells,
                    std::vector<Column>& columns) {
  std::vector<std::string> headings;
  for (const std::string& name : names) headings.push_back(prefix + name);
  AppendColumns(headings, cells, columns);
}

absl::Status Evaluate(const Client& client, const Arguments& arguments) {
  KTD_ASSIGN_OR_RETURN(const v1::Model model, ChosenModel(client, arguments));
  const std::vector<std::string> names = StateNames(model);
  if (names.empty()) return BadValue(model.name(), "is an option; use ktd price");
  KTD_ASSIGN_OR_RETURN(const QueryRows rows, ReadStates(arguments, model));

  v1::EvaluateRequest request;
  request.set_model(model.name());
  request.set_version(model.version());
  request.set_step(arguments.Count("--step").value_or(0));
  request.set_include_action_values(arguments.Has("--action_values"));
  request.set_include_gradient(arguments.Has("--gradient"));
  KTD_ASSIGN_OR_RETURN(const v1::EvaluateResponse response,
                       EvaluateRows(client, model, std::move(request), rows, names.size()));
  if (arguments.Has("--json")) return PrintJson(response);

  std::vector<Column> columns;
  if (!rows.source) AppendColumns(names, rows.numbers, columns);
  AppendColumns({"value"}, response.value(), columns);
  AppendActions(response, response, columns);
  AppendPrefixed("value_", response.action_names(), response.action_values(), columns);
  AppendPrefixed("", response.control_names(), response.controls(), columns);
  AppendPrefixed("gradient_", names, response.gradient(), columns);
  if (response.has_gain())
    AppendColumns({"gain"}, std::vector(response.value_size(), response.gain()), columns);
  if (response.has_error_estimate()) {
    const std::string estimate = absl::StrFormat("%.2g", response.error_estimate());
    columns.push_back(
        {"error_estimate", Column::Choices{{estimate}, std::vector<int>(response.value_size())}});
  }
  return PrintColumns(arguments, columns, rows.source ? &*rows.source : nullptr);
}

}  // namespace

Command EvaluateCommand() {
  return {
      .name = "evaluate",
      .summary = "Get values and best choices from a Markov or recorded model",
      .flags =
          ModelFlags() + StateFlags() +
          std::vector<Flag>{
              {"--step", kCount, "With a horizon: the step of rows that give none; default 0"},
              {"--action_values", kSwitch, "Also show the value of every action"},
              {"--gradient", kSwitch, "Also show the value's derivative in each state variable"},
          } +
          TableFlags(),
      .examples = R"(The action and the controls are empty in a terminal state.

Examples:
  ktd evaluate car --state=-0.5,0 --state=0.2,0.03 --action_values
  ktd evaluate car states.csv > values.csv)",
      .run = Evaluate,
  };
}

}  // namespace kerneltd::cli
