#ifndef SERVER_MESSAGES_CHAINS_CHAIN_TOTALS_H_
#define SERVER_MESSAGES_CHAINS_CHAIN_TOTALS_H_

#include "core/options/option_pricer.h"
#include "kerneltd/v1/queries.pb.h"

namespace kerneltd {

// Fills the totals of a `response` whose rows have been answered. They are summed in the rows'
// order.
void AddTotals(const v1::PriceChainRequest& request, WantedGreeks greeks,
               v1::PriceChainResponse& response);

}  // namespace kerneltd

#endif  // SERVER_MESSAGES_CHAINS_CHAIN_TOTALS_H_
