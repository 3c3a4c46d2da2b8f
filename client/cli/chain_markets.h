#ifndef CLIENT_CLI_CHAIN_MARKETS_H_
#define CLIENT_CLI_CHAIN_MARKETS_H_

#include <map>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "kerneltd/v1/queries.pb.h"

namespace kerneltd::cli {

// What one row of a file says of its market.
struct RowMarket {
  auto operator<=>(const RowMarket&) const = default;

  std::string underlying;
  std::optional<double> spot;
  std::optional<double> rate;
  std::optional<double> dividend_yield;
  std::optional<std::string> valuation_date;
};

// Returns `market`, which has one asset, with what `row` gives in place of its own.
v1::Market Overlaid(v1::Market market, const RowMarket& row);

// Gives a request one market for each that its rows have.
class RequestMarkets {
 public:
  // `defaults` has one asset, and fills what a row leaves blank. Both arguments must outlive this.
  RequestMarkets(const v1::Market& defaults, v1::PriceChainRequest& request)
      : defaults_(defaults), request_(request) {}

  // Returns the name for the row on `line` of the file. An error if nothing gives it a spot or a
  // rate.
  absl::StatusOr<std::string> Add(const RowMarket& row, size_t line);

 private:
  const v1::Market& defaults_;
  v1::PriceChainRequest& request_;
  std::map<RowMarket, std::string> names_;
};

}  // namespace kerneltd::cli

#endif  // CLIENT_CLI_CHAIN_MARKETS_H_
