#include "client/cli/chain_markets.h"

#include <utility>

#include "absl/strings/str_cat.h"

namespace kerneltd::cli {

v1::Market Overlaid(v1::Market market, const RowMarket& row) {
  v1::Asset& asset = *market.mutable_assets(0);
  if (!row.underlying.empty()) asset.set_name(row.underlying);
  if (row.spot) asset.set_spot(*row.spot);
  if (row.dividend_yield) asset.set_dividend_yield(*row.dividend_yield);
  if (row.valuation_date) market.set_valuation_date(*row.valuation_date);
  if (row.rate) {
    market.clear_rate_curve();
    market.set_rate(*row.rate);
  }
  return market;
}

absl::StatusOr<std::string> RequestMarkets::Add(const RowMarket& row, size_t line) {
  if (const auto known = names_.find(row); known != names_.end()) return known->second;
  v1::Market market = Overlaid(defaults_, row);
  if (!row.spot && market.assets(0).spot() == 0) {
    return absl::InvalidArgumentError("the spot is missing; fill it, or pass --spot");
  }
  if (!market.has_rate() && market.rate_curve().empty()) {
    return absl::InvalidArgumentError("the rate is missing; fill it, or pass --rate");
  }
  // The server's messages show the name.
  std::string name = row == RowMarket() ? "" : absl::StrCat("line ", line);
  // A line may hold a call and a put.
  if (request_.markets().contains(name)) name += ", put";
  (name.empty() ? *request_.mutable_market() : (*request_.mutable_markets())[name]) =
      std::move(market);
  return names_.emplace(row, std::move(name)).first->second;
}

}  // namespace kerneltd::cli
