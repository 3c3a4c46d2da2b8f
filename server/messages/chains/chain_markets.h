#ifndef SERVER_MESSAGES_CHAINS_CHAIN_MARKETS_H_
#define SERVER_MESSAGES_CHAINS_CHAIN_MARKETS_H_

#include <string>
#include <unordered_map>

#include "absl/status/statusor.h"
#include "core/options/option_problem.h"
#include "kerneltd/v1/queries.pb.h"
#include "server/messages/options/option_calendar.h"

namespace kerneltd {

// A valid market on one asset.
struct ChainMarket {
  OptionCalendar calendar;
  Market market;
  // If not, the asset's variance is zero and each row must bring a quote.
  bool has_volatility = false;
  // Whether its dynamics were fitted to the rows, whose own volatilities are then only quotes.
  bool is_fitted = false;
};

// The markets of a PriceChainRequest.
class ChainMarkets {
 public:
  // A fault in the request's own `market` is an error here. One in a named market is an error only
  // for the rows that use it.
  static absl::StatusOr<ChainMarkets> Parse(const v1::PriceChainRequest& request);

  // Gives every market these dynamics.
  void SetDynamics(const Asset& dynamics);

  // The empty name is that of the request's own `market`.
  absl::StatusOr<const ChainMarket*> Find(const std::string& name) const;

 private:
  std::unordered_map<std::string, absl::StatusOr<ChainMarket>> markets_;
};

// The asset of a row's market, valid or not. Empty if there is none.
const v1::Asset& AssetOf(const v1::PriceChainRequest& request,
                         const v1::PriceChainRequest::Row& row);

}  // namespace kerneltd

#endif  // SERVER_MESSAGES_CHAINS_CHAIN_MARKETS_H_
