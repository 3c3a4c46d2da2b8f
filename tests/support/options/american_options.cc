#include "tests/support/options/american_options.h"

#include <cmath>
#include <functional>
#include <random>
#include <vector>

namespace kerneltd {
namespace {

using enum AmericanFamily;

class Draws {
 public:
  explicit Draws(uint64_t seed) : random_(seed) {}

  double Between(double low, double high) {
    return std::uniform_real_distribution(low, high)(random_);
  }
  double LogBetween(double low, double high) {
    return std::exp(Between(std::log(low), std::log(high)));
  }
  bool Chance(double chance) { return Between(0, 1) < chance; }

  // With forwards drawn by `forward`, which for a volatility gives a variance.
  ForwardCurve Curve(ForwardCurve::Quote quote, double expiry,
                     const std::function<double()>& forward) {
    std::vector<CurvePoint> points;
    double accrued = 0;
    for (int point = 1; point <= 5; ++point) {
      const double time = expiry * (point - Between(0, 0.8)) / 5;
      accrued += forward() * (time - (points.empty() ? 0 : points.back().time));
      const double mean = accrued / time;
      points.push_back({time, quote == ForwardCurve::Quote::kVolatility ? std::sqrt(mean) : mean});
    }
    return {quote, points};
  }

 private:
  std::mt19937_64 random_;
};

void AddDividends(Draws& draws, double expiry, double largest, Asset& asset) {
  const double gap = expiry / std::floor(draws.Between(1, 9));
  const double size = draws.LogBetween(0.001, largest);
  const bool is_proportional = draws.Chance(0.15);
  for (double time = draws.Between(0.02, 1) * gap; time < expiry; time += gap) {
    const double share = size * draws.Between(0.8, 1.2);
    if (is_proportional) {
      asset.proportional_dividends.push_back({time, share});
    } else {
      asset.dividends.push_back({time, 100 * share});
    }
  }
}

}  // namespace

OptionProblem RandomAmerican(AmericanFamily family, uint64_t seed) {
  Draws draws(seed * kAmericanFamilies.size() + static_cast<uint64_t>(family));
  const bool is_extreme = family == kExtreme;
  const double expiry = family == kPlain ? draws.LogBetween(1.0 / 365, 3)
                        : is_extreme     ? draws.LogBetween(0.01, 15)
                                         : draws.Between(0.1, 2);
  const double volatility = family == kNearlyCertain ? draws.LogBetween(1e-5, 0.02)
                            : is_extreme             ? draws.LogBetween(0.01, 3)
                                                     : draws.LogBetween(0.08, 1.5);
  const bool may_be_negative = family >= kNegative;
  const double rate = draws.Between(may_be_negative ? -0.03 : 0, 0.1);
  const double yield = draws.Chance(0.4) ? 0 : draws.Between(may_be_negative ? -0.05 : 0, 0.1);

  Market market = {.rate = ForwardCurve::FlatRate(rate),
                   .assets = {{.spot = draws.LogBetween(50, 200),
                               .variance = ForwardCurve::FlatVolatility(volatility),
                               .dividend_yield = ForwardCurve::FlatRate(yield)}}};
  Asset& asset = market.assets[0];
  if (family != kPlain && (!may_be_negative || draws.Chance(0.6))) {
    AddDividends(draws, expiry, is_extreme ? 0.3 : 0.02, asset);
  }
  if (family == kCurves || (is_extreme && draws.Chance(0.3))) {
    using enum ForwardCurve::Quote;
    market.rate =
        draws.Curve(kZeroRate, expiry, [&] { return rate + draws.Between(-0.015, 0.015); });
    asset.dividend_yield =
        draws.Curve(kZeroRate, expiry, [&] { return yield * draws.Between(0.5, 1.5); });
    asset.variance = draws.Curve(
        kVolatility, expiry, [&] { return volatility * volatility * draws.LogBetween(0.5, 2); });
  }
  const Right right = draws.Chance(0.35) ? Right::kCall : Right::kPut;
  const double from = family >= kCurves && draws.Chance(0.1) ? draws.Between(0, expiry) : 0;
  return {.contract = {.right = right,
                       .strike = 100,
                       .exercise_times = {expiry},
                       .american_from = from},
          .market = market};
}

}  // namespace kerneltd
