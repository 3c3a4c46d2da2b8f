#ifndef CORE_OPTIONS_RISK_TOTALS_H_
#define CORE_OPTIONS_RISK_TOTALS_H_

#include <cstddef>
#include <span>
#include <vector>

#include "core/options/option_pricer.h"

namespace kerneltd {

// Sums over positions in options, each weighted by its quantity. The fields mean what they do in
// queries.proto.
struct PositionTotal {
  // Every position of one total has as many scenario prices.
  void Add(double quantity, double spot, const Quote& quote,
           std::span<const double> scenario_prices);

  size_t positions = 0;
  double value = 0;
  double delta = 0;
  double gamma = 0;
  // These two are in money, so unlike delta and gamma they add up across underlyings.
  double cash_delta = 0;
  double cash_gamma = 0;
  double theta = 0;
  double vega = 0;
  double rho = 0;
  std::vector<double> scenario_values;
};

}  // namespace kerneltd

#endif  // CORE_OPTIONS_RISK_TOTALS_H_
