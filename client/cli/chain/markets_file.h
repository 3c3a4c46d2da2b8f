#ifndef CLIENT_CLI_CHAIN_MARKETS_FILE_H_
#define CLIENT_CLI_CHAIN_MARKETS_FILE_H_

#include "absl/status/statusor.h"
#include "client/cli/arguments.h"
#include "client/cli/chain/chain_markets.h"
#include "client/cli/tables/table_reader.h"

namespace kerneltd::cli {

// Reads the market's flags, and the file that --markets names: a row for each underlying, whose
// blanks the flags fill.
absl::StatusOr<KnownMarkets> ReadMarkets(const Arguments& arguments, TableReader& tables);

}  // namespace kerneltd::cli

#endif  // CLIENT_CLI_CHAIN_MARKETS_FILE_H_
