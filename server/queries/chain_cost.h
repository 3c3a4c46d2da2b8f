#ifndef SERVER_QUERIES_CHAIN_COST_H_
#define SERVER_QUERIES_CHAIN_COST_H_

#include "kerneltd/v1/queries.pb.h"
#include "server/queries/query_cost.h"

namespace kerneltd {

// Never so little that a network thread would take it on: only solving shows what a row costs.
QueryCost CostOf(const v1::PriceChainRequest& request);

}  // namespace kerneltd

#endif  // SERVER_QUERIES_CHAIN_COST_H_
