#ifndef CLIENT_CLI_CHAIN_CHAIN_OUTPUT_H_
#define CLIENT_CLI_CHAIN_CHAIN_OUTPUT_H_

#include <vector>

#include "absl/status/status.h"
#include "client/cli/chain/chain_file.h"
#include "client/csv/columns.h"
#include "kerneltd/v1/queries.pb.h"

namespace kerneltd::cli {

// The columns that follow the file's own. `response` has a row for each of the file's.
std::vector<Column> ResultColumns(const ChainFile& file, const v1::PriceChainRequest& request,
                                  const v1::PriceChainResponse& response);

// For each underlying and then the book: a row with its value and Greeks, and one for each
// scenario.
std::vector<Column> TotalColumns(const v1::PriceChainRequest& request,
                                 const v1::PriceChainResponse& response);

// Tells standard error of expired rows and the first few errors. SomeRowsFailed if there are
// errors.
absl::Status ReportRows(const v1::PriceChainResponse& response);

}  // namespace kerneltd::cli

#endif  // CLIENT_CLI_CHAIN_CHAIN_OUTPUT_H_
