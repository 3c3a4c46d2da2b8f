#include "core/options/risk/totals.h"

namespace kerneltd {

void PositionTotal::Add(double quantity, double spot, const Quote& quote,
                        std::span<const double> scenario_prices) {
  ++positions;
  value += quantity * quote.price;
  delta += quantity * quote.delta;
  gamma += quantity * quote.gamma;
  cash_delta += quantity * quote.delta * spot;
  cash_gamma += quantity * quote.gamma * spot * spot;
  theta += quantity * quote.theta;
  vega += quantity * quote.vega;
  rho += quantity * quote.rho;
  scenario_values.resize(scenario_prices.size());
  for (size_t index = 0; index < scenario_prices.size(); ++index) {
    scenario_values[index] += quantity * scenario_prices[index];
  }
}

}  // namespace kerneltd
