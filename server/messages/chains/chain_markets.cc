#include "server/messages/chains/chain_markets.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "core/support/status_macros.h"
#include "server/messages/invalid_field.h"
#include "server/messages/options/option_market.h"

namespace kerneltd {
namespace {

// One for each row of the longest chain.
constexpr int kMaxMarkets = 100'000;

absl::StatusOr<ChainMarket> ParseChainMarket(const v1::Market& message) {
  if (message.assets_size() > 1) {
    return absl::InvalidArgumentError(absl::StrCat("market.assets has ", message.assets_size(),
                                                   " entries, but a chain's row is on one asset"));
  }
  ChainMarket parsed;
  KTD_ASSIGN_OR_RETURN(parsed.calendar, OptionCalendar::Create(message));
  KTD_ASSIGN_OR_RETURN(parsed.market,
                       ParseMarket(message, parsed.calendar, VolatilityIs::kOptional));
  const v1::Asset& asset = message.assets(0);
  parsed.has_volatility =
      asset.has_volatility() || !asset.volatility_curve().empty() || asset.has_heston();
  return parsed;
}

}  // namespace

absl::StatusOr<ChainMarkets> ChainMarkets::Parse(const v1::PriceChainRequest& request) {
  if (request.markets_size() > kMaxMarkets) {
    return TooLong({"markets"}, request.markets_size(), kMaxMarkets);
  }
  ChainMarkets parsed;
  if (request.has_market() || request.markets().empty()) {
    KTD_ASSIGN_OR_RETURN(parsed.markets_[""], ParseChainMarket(request.market()));
  }
  for (const auto& [name, message] : request.markets()) {
    if (name.empty()) {
      return InvalidField("a key of markets", Quoted(name), "rows with no name use `market`");
    }
    absl::StatusOr<ChainMarket> market = ParseChainMarket(message);
    if (!market.ok()) {
      market = absl::InvalidArgumentError(
          absl::StrCat("in markets[", Quoted(name), "], ", market.status().message()));
    }
    parsed.markets_.emplace(name, std::move(market));
  }
  return parsed;
}

void ChainMarkets::SetDynamics(const Asset& dynamics) {
  for (auto& [name, market] : markets_) {
    if (!market.ok()) continue;
    market->has_volatility = market->is_fitted = true;
    market->market.assets[0].SetDynamics(dynamics);
  }
}

absl::StatusOr<const ChainMarket*> ChainMarkets::Find(const std::string& name) const {
  const auto found = markets_.find(name);
  if (found == markets_.end()) {
    return name.empty() ? MissingField("market", "name one of markets, or give the request one")
                        : InvalidField("market", Quoted(name), "markets has none of that name");
  }
  KTD_RETURN_IF_ERROR(found->second.status());
  return &*found->second;
}

const v1::Asset& AssetOf(const v1::PriceChainRequest& request,
                         const v1::PriceChainRequest::Row& row) {
  const auto named = request.markets().find(row.market());
  if (!row.market().empty() && named == request.markets().end())
    return v1::Asset::default_instance();
  const v1::Market& market = row.market().empty() ? request.market() : named->second;
  return market.assets().empty() ? v1::Asset::default_instance() : market.assets(0);
}

}  // namespace kerneltd
