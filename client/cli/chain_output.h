#ifndef CLIENT_CLI_CHAIN_OUTPUT_H_
#define CLIENT_CLI_CHAIN_OUTPUT_H_

#include <vector>

#include "absl/status/status.h"
#include "client/cli/chain_file.h"
#include "client/csv/columns.h"
#include "kerneltd/v1/queries.pb.h"

namespace kerneltd::cli {

// The columns that follow the file's own. `response` has a row for each of the file's.
std::vector<Column> ResultColumns(const ChainFile& file, const v1::PriceChainRequest& request,
                                  const v1::PriceChainResponse& response);

// Shows the first few errors on standard error, and returns SomeRowsFailed if there are any.
absl::Status ReportFailedRows(const v1::PriceChainResponse& response);

}  // namespace kerneltd::cli

#endif  // CLIENT_CLI_CHAIN_OUTPUT_H_
