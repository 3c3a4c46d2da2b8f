#ifndef CLIENT_BATCHES_H_
#define CLIENT_BATCHES_H_

#include <cstddef>
#include <span>

#include "absl/status/statusor.h"
#include "client/client.h"

namespace kerneltd {

// These take a batch of any size, send it in as many calls as the server's limits need, and join
// the replies in order. The version that answers the first call answers them all.

// `spots`, `assets` to a row, stand in for those of `request`. It has a variance for each row, or
// none.
absl::StatusOr<v1::PriceResponse> PriceInBatches(const Client& client, v1::PriceRequest request,
                                                 std::span<const double> spots, size_t assets);

// `states`, `variables` to a row, stand in for those of `request`.
absl::StatusOr<v1::EvaluateResponse> EvaluateInBatches(const Client& client,
                                                       v1::EvaluateRequest request,
                                                       std::span<const double> states,
                                                       size_t variables);

// The totals are those of all the rows.
absl::StatusOr<v1::PriceChainResponse> PriceChainInBatches(const Client& client,
                                                           const v1::PriceChainRequest& request);

}  // namespace kerneltd

#endif  // CLIENT_BATCHES_H_
