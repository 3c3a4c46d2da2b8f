// With little volatility and a carry that favours waiting, each exercise time leaves a kink.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "core/kernels/expansion_check.h"
#include "core/options/engines/bermudan/sweep_cost.h"
#include "tests/support/options/flat_option.h"

namespace kerneltd {
namespace {

FlatOption Kinked(Right right, double volatility) {
  const bool put = right == Right::kPut;
  return {.right = right,
          .rate = put ? 0.03 : 0.08,
          .dividend_yield = put ? 0.08 : 0.03,
          .volatility = volatility,
          .times = EqualTimes(1, 252)};
}

double ValueWithNoVolatility(const FlatOption& option, double spot) {
  const double sign = option.right == Right::kCall ? 1 : -1;
  double best = 0;
  for (const double time : option.times) {
    best = std::max(best, sign * (spot * std::exp(-option.dividend_yield * time) -
                                  option.strike * std::exp(-option.rate * time)));
  }
  return best;
}

TEST(LowVolatility, PricesAmongTheKinksAreThoseOfTheBestDate) {
  for (const Right right : {Right::kPut, Right::kCall}) {
    for (const double volatility : {0.0, 1e-7, 1e-6, 1e-5}) {
      const FlatOption option = Kinked(right, volatility);
      const TrainedOption trained(option);
      const double boundary = option.strike * option.rate / option.dividend_yield;
      for (double spot = 0.94 * boundary; spot < 1.06 * boundary; spot *= 1.00037) {
        ASSERT_NEAR(trained.At(spot).price, ValueWithNoVolatility(option, spot),
                    1e-8 * option.strike)
            << "at " << spot << " and a volatility of " << volatility;
      }
    }
  }
}

TEST(LowVolatility, TheMemoryIsEstimatedToWithinASmallFactor) {
  for (const Right right : {Right::kPut, Right::kCall}) {
    for (const double volatility : {0.0, 1e-7, 1e-5, 1e-4, 3e-4, 1e-3, 0.01, 0.2}) {
      const FlatOption option = Kinked(right, volatility);
      const TrainedOption trained(option);
      double bytes = 0;
      for (const KernelExpansion& step : trained.solution().model.continuation) {
        bytes += static_cast<double>(ExpansionBytes(step));
      }
      const auto estimate = static_cast<double>(BermudanSweepCost(option.Problem()).peak_bytes);
      EXPECT_GT(estimate, bytes / 1.5) << volatility;
      EXPECT_LT(estimate, bytes * 2.5) << volatility;
    }
  }
}

}  // namespace
}  // namespace kerneltd
