#ifndef CORE_OPTIONS_MARKET_H_
#define CORE_OPTIONS_MARKET_H_

#include <cstddef>
#include <optional>
#include <vector>

#include "core/options/forward_curve.h"

namespace kerneltd {

struct Dividend {
  double time = 0;
  double amount = 0;
};

// A variance v with dv = kappa (theta - v) dt + xi sqrt(v) dW. The fields are today's v, kappa,
// theta, xi, and the correlation of W with the spot's own noise.
struct Heston {
  double variance = 0;
  double mean_reversion = 0;
  double long_run_variance = 0;
  double volatility_of_variance = 0;
  double correlation = 0;
};

// At the times of a Poisson process, the log price moves by a normal amount. The drift makes up for
// it, so the forward is unchanged.
struct Jumps {
  // A year.
  double intensity = 0;
  double log_mean = 0;
  double log_deviation = 0;
};

struct Asset {
  bool has_smile() const { return heston || jumps; }
  // Copies the volatility, Heston's variance and the jumps.
  void SetDynamics(const Asset& from);
  // Adds to every term volatility, or under Heston to the root of today's variance.
  void ShiftVolatility(double shift);
  // The log of the share of the spot that is kept from `from` to `to`, negated: the yield, and the
  // proportional dividends after `from` and up to `to`. Cash dividends are not in it.
  double Payout(double from, double to) const;

  double spot = 1;
  ForwardCurve variance = ForwardCurve::FlatVolatility(0);
  ForwardCurve dividend_yield = ForwardCurve::FlatRate(0);
  // Both lists have positive amounts at distinct, ascending, positive times, of which some may
  // follow the expiry. A proportional amount is a share of the spot, below 1, and is paid before
  // any cash at the same time.
  std::vector<Dividend> dividends;
  std::vector<Dividend> proportional_dividends;
  double weight = 1;
  // Only for an asset on its own. With `heston`, `variance` is zero.
  std::optional<Heston> heston;
  std::optional<Jumps> jumps;
};

// The law of one asset's log price from one time to another, leaving cash dividends out.
struct LognormalStep {
  double drift() const { return interest - payout - variance / 2; }
  // The Black-Scholes equation, where the fields are yearly rates. `slope` is the spot times delta,
  // and `convexity` its square times gamma.
  double Theta(double value, double slope, double convexity) const {
    return interest * value - (interest - payout) * slope - 0.5 * variance * convexity;
  }

  double interest = 0;
  double payout = 0;
  double variance = 0;
};

struct Market {
  LognormalStep Step(size_t asset, double from, double to) const {
    return {rate.Accrued(from, to), assets[asset].Payout(from, to),
            assets[asset].variance.Accrued(from, to)};
  }
  // The yearly rates at which a step that starts at `time` accrues.
  LognormalStep RatesAfter(size_t asset, double time) const;

  ForwardCurve rate = ForwardCurve::FlatRate(0);
  std::vector<Asset> assets;
  // The whole matrix, by rows. It may be singular.
  std::vector<double> correlation = {1};
};

}  // namespace kerneltd

#endif  // CORE_OPTIONS_MARKET_H_
