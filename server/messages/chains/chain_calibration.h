#ifndef SERVER_MESSAGES_CHAINS_CHAIN_CALIBRATION_H_
#define SERVER_MESSAGES_CHAINS_CHAIN_CALIBRATION_H_

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "core/support/executor.h"
#include "kerneltd/v1/queries.pb.h"
#include "server/messages/chains/chain_markets.h"

namespace kerneltd {

// Fits the request's `calibrate` to the quotes of its valid rows, and gives the result to
// `markets`.
absl::Status CalibrateChain(const v1::PriceChainRequest& request, const Executor& executor,
                            absl::FunctionRef<bool()> cancelled, ChainMarkets& markets,
                            v1::Calibration& calibration);

// Fills the calibration's `rms_error`, once the rows are priced.
void AddFitError(v1::PriceChainResponse& response);

}  // namespace kerneltd

#endif  // SERVER_MESSAGES_CHAINS_CHAIN_CALIBRATION_H_
