#include <gtest/gtest.h>

#include <cmath>
#include <random>
#include <vector>

#include "core/options/calibration/european_smile.h"
#include "core/options/calibration/smile_fit.h"
#include "tests/support/options/flat_option.h"
#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

// With no rate, and a spot of 100.
double SmileAt(const Asset& dynamics, double years, double strike) {
  const double log_strike = std::log(strike / 100);
  double volatility = 0;
  EuropeanSmile(dynamics, years, {&log_strike, 1}, {&volatility, 1});
  return volatility;
}

// Where wide jumps make most of the variance, jumps of one size are a local minimum.
TEST(SmileCalibrationTest, FitsTheQuotesOfRandomMertonModels) {
  std::mt19937_64 random(6);
  std::uniform_real_distribution<> uniform;
  for (int trial = 0; trial < 100; ++trial) {
    const Asset model = {
        .variance = ForwardCurve::FlatVolatility(0.08 * std::pow(6, uniform(random))),
        .jumps = Jumps{0.1 * std::pow(50, uniform(random)), 0.75 * uniform(random) - 0.5,
                       0.03 * std::pow(14, uniform(random))}};
    std::vector<MarketQuote> quotes;
    for (const double years : {0.25, 1.0}) {
      for (const double strike : {80, 90, 95, 100, 105, 110}) {
        const FlatOption put = {.strike = strike,
                                .rate = 0,
                                .volatility = SmileAt(model, years, strike),
                                .times = {years}};
        quotes.push_back({put.Problem()});
      }
    }
    const SmileFit fit =
        Must(FitSmile(SmileModel::kMerton, quotes, kSerialExecutor, [] { return false; }));
    for (const MarketQuote& quote : quotes) {
      const Contract& contract = quote.problem.contract;
      EXPECT_NEAR(SmileAt(fit.dynamics, contract.expiry(), contract.strike),
                  SmileAt(model, contract.expiry(), contract.strike), 2e-4)
          << trial;
    }
  }
}

}  // namespace
}  // namespace kerneltd
