#ifndef CLIENT_CLI_COMMANDS_EVALUATE_ROWS_H_
#define CLIENT_CLI_COMMANDS_EVALUATE_ROWS_H_

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/tables/query_rows.h"
#include "client/client.h"

namespace kerneltd::cli {

// Empty for an option.
std::vector<std::string> StateNames(const v1::Model& model);

// The flags that give a query's states, and the states that they give: at least one.
std::vector<Flag> StateFlags();
absl::StatusOr<QueryRows> ReadStates(const Arguments& arguments, const v1::Model& model);

// The column `step` or `t`, if `rows` came from a file, `model` has a horizon, and that column is
// no state variable.
absl::StatusOr<std::optional<size_t>> FindStepColumn(const v1::Model& model, const QueryRows& rows);

// Adds the column of the actions that `choices` holds, if there are any. `reply` has their names.
void AppendActions(const auto& reply, const auto& choices, std::vector<Column>& columns) {
  if (choices.action().empty()) return;
  columns.push_back(
      {"action", Column::Choices{{reply.action_names().begin(), reply.action_names().end()},
                                 {choices.action().begin(), choices.action().end()}}});
}

// Evaluates `rows`, of `variables` numbers each. If `model` has a horizon, a row's step is in its
// file's `step` or `t` column, or where that is blank or absent in `request`.
absl::StatusOr<v1::EvaluateResponse> EvaluateRows(const Client& client, const v1::Model& model,
                                                  v1::EvaluateRequest request,
                                                  const QueryRows& rows, size_t variables);

}  // namespace kerneltd::cli

#endif  // CLIENT_CLI_COMMANDS_EVALUATE_ROWS_H_
