#ifndef CLIENT_CLI_CHAIN_CHAIN_MARKETS_H_
#define CLIENT_CLI_CHAIN_CHAIN_MARKETS_H_

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "kerneltd/v1/queries.pb.h"

namespace kerneltd::cli {

// The markets that fill the blanks of a chain's rows. Each has one asset.
struct KnownMarkets {
  // The defaults, unless a markets file was given and `underlying` is not empty. Null if that file
  // lacks it.
  const v1::Market* Find(std::string_view underlying) const;
  // The name that the totals have for it, which is never empty.
  std::string NameOf(std::string_view underlying) const;

  // From the flags.
  v1::Market defaults;
  // From a markets file, by PlainName.
  std::map<std::string, v1::Market> by_name;
};

// What one row of a file says of its market.
struct RowMarket {
  auto operator<=>(const RowMarket&) const = default;

  std::string underlying;
  std::optional<double> spot;
  std::optional<double> rate;
  std::optional<double> dividend_yield;
  std::optional<std::string> valuation_date;
};

// Gives a request one market for each that its rows have.
class RequestMarkets {
 public:
  // Both arguments must outlive this.
  RequestMarkets(const KnownMarkets& known, v1::PriceChainRequest& request)
      : known_(known), request_(request) {}

  // Returns the name for the row on `line` of the file. An error if its underlying is not known, or
  // nothing gives it a spot or a rate.
  absl::StatusOr<std::string> Add(const RowMarket& row, size_t line);

 private:
  const KnownMarkets& known_;
  v1::PriceChainRequest& request_;
  std::map<RowMarket, std::string> names_;
};

}  // namespace kerneltd::cli

#endif  // CLIENT_CLI_CHAIN_CHAIN_MARKETS_H_
