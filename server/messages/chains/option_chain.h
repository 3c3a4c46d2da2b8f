#ifndef SERVER_MESSAGES_CHAINS_OPTION_CHAIN_H_
#define SERVER_MESSAGES_CHAINS_OPTION_CHAIN_H_

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "core/support/executor.h"
#include "kerneltd/v1/queries.pb.h"

namespace kerneltd {

// Validates a request and fills an empty `response`, which means nothing after an error.
// `interruption` is polled from any of the executor's threads; its first error ends the call.
absl::Status AnswerPriceChain(const v1::PriceChainRequest& request, const Executor& executor,
                              absl::FunctionRef<absl::Status()> interruption,
                              v1::PriceChainResponse& response);

}  // namespace kerneltd

#endif  // SERVER_MESSAGES_CHAINS_OPTION_CHAIN_H_
