#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "tests/support/baskets/basket_options.h"
#include "tests/support/options/flat_option.h"

namespace kerneltd {
namespace {

// Expected TD, which is exact to 1e-8 of the strike, is the reference.
TEST(OnlineOptionsTest, PricesRandomOptionsWithinItsErrorEstimate) {
  std::mt19937_64 random(2);
  for (int trial = 0; trial < 24; ++trial) {
    const FlatOption option =
        RandomOption(random, {.calls = trial >= 16, .dividends = trial >= 20});
    const TrainedOption exact(option);
    const SampledOption online(option.Problem(), {.method = Method::kOnlineTd, .samples = 50'000});
    const double deviation = option.volatility * std::sqrt(option.times.back());
    for (const double move : {-0.5, 0.0, 0.5}) {
      const double spot = option.spot * std::exp(std::min(deviation, 0.3) * move);
      const double error = std::abs(online.At({spot}).price - exact.At(spot).price);
      EXPECT_LT(error, 1e-3 * option.strike) << trial;
      EXPECT_LT(error, 3 * online.summary().error_estimate + 1e-8 * option.strike) << trial;
    }
  }
}

TEST(OnlineOptionsTest, PricesABasket) {
  const OptionProblem basket = BasketPut(Basket::kGeometric, 3);
  const TrainedOption exact(GeometricEquivalent(basket));
  const SampledOption online(basket, {.method = Method::kOnlineTd, .samples = 30'000});
  const double error = std::abs(online.At(SpotsOf(basket)).price - exact.At(100).price);
  EXPECT_LT(error, 0.1);
  EXPECT_LT(error, 3 * online.summary().error_estimate);
}

}  // namespace
}  // namespace kerneltd
