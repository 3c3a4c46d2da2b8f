#ifndef CLIENT_CLI_CHAIN_CHAIN_BLOCKS_H_
#define CLIENT_CLI_CHAIN_CHAIN_BLOCKS_H_

#include "absl/status/statusor.h"
#include "client/cli/chain/chain_file.h"
#include "client/client.h"

namespace kerneltd::cli {

// Returns a result for each of the file's rows, whether or not it could be read, and their totals.
// `common` is a request with no rows or markets. A terminal is shown the progress of a long run.
absl::StatusOr<v1::PriceChainResponse> PriceFile(const Client& client, const ChainFile& file,
                                                 const v1::PriceChainRequest& common);

}  // namespace kerneltd::cli

#endif  // CLIENT_CLI_CHAIN_CHAIN_BLOCKS_H_
