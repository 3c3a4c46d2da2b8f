#include "core/options/risk/scenarios.h"

#include <gmock/gmock.h>

#include <random>
#include <vector>

#include "core/support/status_macros.h"
#include "tests/support/options/flat_option.h"
#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

TEST(ScenarioSet, AgreesWithAModelTrainedInEachScenario) {
  std::vector<Scenario> scenarios;
  for (const double spot_shift : {-0.95, 0.0, 0.3}) {
    for (const size_t time_index : {0, 1, 2, 3}) {
      scenarios.push_back({spot_shift, 0, 0, time_index});
      scenarios.push_back({spot_shift, 0.05, -0.01, time_index});
    }
    scenarios.push_back({spot_shift, 0.1, 0, 0});
  }
  const ScenarioSet set(scenarios);
  EXPECT_EQ(set.solves(), 3);

  std::mt19937_64 random(1);
  for (int trial = 0; trial < 40; ++trial) {
    const FlatOption option =
        RandomOption(random, {.calls = true, .negative_rates = true, .dividends = true});
    const double expiry = option.times.back();
    const std::vector<double> times = {0, 0.61 * expiry, expiry, expiry + 0.01};
    std::vector<double> prices(set.size(), -1);
    Must(set.Price(option.Problem(), times, {}, prices));
    for (size_t index = 0; index < scenarios.size(); ++index) {
      const Scenario& scenario = scenarios[index];
      FlatOption shifted = option;
      shifted.volatility += scenario.volatility_shift;
      shifted.rate += scenario.rate_shift;
      const double time = times[scenario.time_index];
      const double spot = option.spot * (1 + scenario.spot_shift);
      const double expected = time > expiry ? 0 : TrainedOption(shifted).At(spot, time).price;
      EXPECT_NEAR(prices[index], expected, 1e-8 * option.strike) << trial << ", " << index;
    }
  }
}

absl::StatusOr<ForwardCurve> ShiftedVolatility(const ForwardCurve& variance, double shift) {
  Asset asset = {.variance = variance};
  KTD_RETURN_IF_ERROR(ShiftVolatilityChecked(asset, shift));
  return asset.variance;
}

TEST(ShiftedVolatility, RefusesACurveThatNoMarketHas) {
  const ForwardCurve falling(ForwardCurve::Quote::kVolatility, {{1, 0.4}, {2, 0.3}});
  EXPECT_NEAR(Must(ShiftedVolatility(falling, 0.1)).Accrued(0, 2), 0.32, 1e-15);
  const auto refused = [](const char* text) {
    return FailsWith(absl::StatusCode::kInvalidArgument, text);
  };
  EXPECT_THAT(ShiftedVolatility(falling, -0.2), refused("total variance"));
  EXPECT_THAT(ShiftedVolatility(falling, -0.35), refused("volatility of 0.3"));
}

}  // namespace
}  // namespace kerneltd
