#include "server/messages/chains/chain_totals.h"

#include <map>
#include <string>
#include <string_view>

#include "core/options/risk/totals.h"
#include "server/messages/chains/chain_markets.h"

namespace kerneltd {
namespace {

struct Tally {
  PositionTotal priced;
  uint32_t missing_rows = 0;
};

void Write(const Tally& tally, WantedGreeks greeks, int scenarios, v1::Total& message) {
  const PositionTotal& total = tally.priced;
  message.set_rows(static_cast<uint32_t>(total.positions));
  message.set_missing_rows(tally.missing_rows);
  message.set_value(total.value);
  if (greeks.delta) message.set_delta(total.delta);
  if (greeks.gamma) message.set_gamma(total.gamma);
  if (greeks.delta) message.set_cash_delta(total.cash_delta);
  if (greeks.gamma) message.set_cash_gamma(total.cash_gamma);
  if (greeks.theta) message.set_theta_per_year(total.theta);
  if (greeks.vega) message.set_vega(total.vega);
  if (greeks.rho) message.set_rho(total.rho);
  message.mutable_scenario_values()->Add(total.scenario_values.begin(),
                                         total.scenario_values.end());
  message.mutable_scenario_values()->Resize(scenarios, 0);
}

}  // namespace

void AddTotals(const v1::PriceChainRequest& request, WantedGreeks greeks,
               v1::PriceChainResponse& response) {
  std::map<std::string_view, Tally> underlyings;
  Tally book;
  for (int index = 0; index < request.rows_size(); ++index) {
    const v1::PriceChainRequest::Row& row = request.rows(index);
    const v1::PriceChainResponse::Row& result = response.rows(index);
    const v1::Asset& asset = AssetOf(request, row);
    const Quote quote = {.price = result.price(),
                         .delta = result.delta(),
                         .gamma = result.gamma(),
                         .theta = result.theta_per_year(),
                         .vega = result.vega(),
                         .rho = result.rho()};
    // A name that no market has gets no total of its own, which would be as long as the scenarios.
    const bool goes_by_key = asset.name().empty() && request.markets().contains(row.market());
    for (Tally* tally : {&underlyings[goes_by_key ? row.market() : asset.name()], &book}) {
      if (result.has_error()) {
        ++tally->missing_rows;
      } else {
        const auto& prices = result.scenario_prices();
        tally->priced.Add(row.has_quantity() ? row.quantity() : 1, asset.spot(), quote,
                          {prices.data(), static_cast<size_t>(prices.size())});
      }
    }
  }
  for (const auto& [name, tally] : underlyings) {
    v1::Total& message = *response.add_totals();
    message.set_underlying(std::string(name));
    Write(tally, greeks, request.scenarios_size(), message);
  }
  Write(book, greeks, request.scenarios_size(), *response.mutable_book());
  if (underlyings.size() > 1) {
    response.mutable_book()->clear_delta();
    response.mutable_book()->clear_gamma();
  }
}

}  // namespace kerneltd
