#include "tests/support/options/smile_options.h"

#include <cmath>

#include "core/options/engines/smile/smile_views.h"
#include "core/options/engines/smile/sweep/holding_curve.h"
#include "core/options/engines/smile/sweep/smile_sweep.h"

namespace kerneltd {

namespace {

double LogUniform(std::mt19937_64& random, double low, double high) {
  return low * std::pow(high / low, std::uniform_real_distribution<>()(random));
}

}  // namespace

OptionProblem WithSmile(OptionProblem problem, std::optional<Heston> heston,
                        std::optional<Jumps> jumps) {
  Asset& asset = problem.market.assets[0];
  if (heston) asset.variance = ForwardCurve::FlatVolatility(0);
  asset.heston = heston;
  asset.jumps = jumps;
  return problem;
}

Heston RandomHeston(std::mt19937_64& random) {
  const auto between = [&](double low, double high) { return LogUniform(random, low, high); };
  return {between(0.01, 0.16), between(0.5, 5), between(0.02, 0.12), between(0.2, 1),
          -between(0.3, 0.9)};
}

Jumps RandomJumps(std::mt19937_64& random) {
  return {LogUniform(random, 0.2, 2), -LogUniform(random, 0.02, 0.2),
          LogUniform(random, 0.05, 0.25)};
}

std::vector<double> SweptPrices(const OptionProblem& problem, SmileResolution resolution,
                                const std::vector<double>& spots) {
  const double variance = TodaysVariance(problem);
  const SmileFocus focus = {.spots = {spots.front(), spots.back()},
                            .variances = {variance, variance}};
  const SmileSweep sweep(problem, LayGrid(problem, focus, resolution), false);
  const HoldingCurve holding(problem, sweep.holding(), variance);
  std::vector<double> prices;
  prices.reserve(spots.size());
  for (const double spot : spots) prices.push_back(holding.At(spot).holding.value);
  return prices;
}

}  // namespace kerneltd
