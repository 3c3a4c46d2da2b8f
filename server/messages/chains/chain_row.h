#ifndef SERVER_MESSAGES_CHAINS_CHAIN_ROW_H_
#define SERVER_MESSAGES_CHAINS_CHAIN_ROW_H_

#include <optional>

#include "absl/status/statusor.h"
#include "core/options/option_problem.h"
#include "kerneltd/v1/queries.pb.h"
#include "server/messages/chains/chain_markets.h"

namespace kerneltd {

// A valid row of a chain.
struct ChainRow {
  // If so, the rest means nothing.
  bool has_expired = false;
  // With the row's own volatility, if it has one.
  OptionProblem problem;
  // If set, the volatility is the one that this price implies.
  std::optional<double> price_to_invert;
  // What the row quotes, in either form, if it is priced under a smile.
  std::optional<double> quoted_price;
  std::optional<double> quoted_volatility;
  // Positive.
  std::optional<double> bid;
  std::optional<double> ask;
};

absl::StatusOr<ChainRow> ParseChainRow(const v1::PriceChainRequest::Row& message,
                                       const ChainMarket& market);

}  // namespace kerneltd

#endif  // SERVER_MESSAGES_CHAINS_CHAIN_ROW_H_
