#ifndef CLIENT_CLI_COMMANDS_EVALUATE_ROWS_H_
#define CLIENT_CLI_COMMANDS_EVALUATE_ROWS_H_

#include <cstddef>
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

// Evaluates `rows`, of `variables` numbers each. If `model` has a horizon, a row's step is in its
// file's `step` or `t` column, or where that is blank or absent in `request`.
absl::StatusOr<v1::EvaluateResponse> EvaluateRows(const Client& client, const v1::Model& model,
                                                  v1::EvaluateRequest request,
                                                  const QueryRows& rows, size_t variables);

}  // namespace kerneltd::cli

#endif  // CLIENT_CLI_COMMANDS_EVALUATE_ROWS_H_
