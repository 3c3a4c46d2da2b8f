// Options on one asset trained by sampling, against expected TD.

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "tests/support/baskets/basket_options.h"
#include "tests/support/options/flat_option.h"
#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

const SolverOptions kLeastSquares = {.method = Method::kLeastSquaresTd, .samples = 1 << 14};
const SolverOptions kOnline = {.method = Method::kOnlineTd, .samples = 30'000};

// A 95% interval misses now and then, but not by its own width.
void ExpectHonest(const SampledOption& sampled) {
  const OptionProblem& problem = sampled.problem();
  const TrainedOption exact(problem);
  const double spot = problem.market.assets[0].spot;
  const double rounding = 2e-8 * problem.contract.strike;
  const Interval interval = *sampled.summary().price_interval;
  EXPECT_GE(exact.At(spot).price, interval.low - interval.width() - rounding);
  EXPECT_LE(exact.At(spot).price, interval.high + interval.width() + rounding);
  for (const double share : {0.0, 0.37, 0.5, 0.99}) {
    for (const double scale : {0.8, 0.95, 1.2}) {
      const double time = share * problem.contract.expiry();
      EXPECT_NEAR(sampled.At({scale * spot}, time).price, exact.At(scale * spot, time).price,
                  3 * sampled.summary().error_estimate + 1e-5 * problem.contract.strike)
          << "at " << scale << " of the spot and " << share << " of the life";
    }
  }
}

TEST(SampledOneAssetTest, LeastSquaresPricesRandomOptionsWithinItsEstimate) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 16; ++trial) {
    SCOPED_TRACE(trial);
    const FlatOption option =
        RandomOption(random, {.calls = true, .negative_rates = true, .dividends = true});
    const SampledOption sampled(option.Problem(), kLeastSquares);
    ExpectHonest(sampled);
    EXPECT_LT(sampled.summary().price_interval->width(), 1e-4 * option.strike);
  }
}

TEST(SampledOneAssetTest, OnlineTdPricesPutsAndCallsWithinItsEstimate) {
  for (const Right right : {Right::kPut, Right::kCall}) {
    const SampledOption sampled(FlatOption{.right = right, .dividend_yield = 0.04}.Problem(),
                                kOnline);
    ExpectHonest(sampled);
    EXPECT_LT(sampled.summary().price_interval->width(), 0.1);
    EXPECT_NEAR(sampled.At({100}).price, *sampled.summary().price, 1e-9);
  }
}

TEST(SampledOneAssetTest, OnlineTdsEstimateHoldsOnEveryDate) {
  std::mt19937_64 random(3);
  for (int trial = 0; trial < 8; ++trial) {
    const FlatOption option =
        RandomOption(random, {.calls = true, .negative_rates = true, .dividends = true});
    const SampledOption sampled(option.Problem(), kOnline);
    const TrainedOption exact(option);
    for (const double time : option.times) {
      EXPECT_NEAR(sampled.At({0.9 * option.spot}, time).price,
                  exact.At(0.9 * option.spot, time).price,
                  3 * sampled.summary().error_estimate + 1e-8 * option.strike)
          << "trial " << trial << " at " << time;
    }
  }
}

TEST(SampledOneAssetTest, FollowsCurves) {
  OptionProblem problem = FlatOption{}.Problem();
  problem.market.rate = {ForwardCurve::Quote::kZeroRate, {{0.3, 0.01}, {1, 0.06}}};
  problem.market.assets[0].variance = {ForwardCurve::Quote::kVolatility, {{0.2, 0.4}, {1, 0.25}}};
  ExpectHonest(SampledOption(problem, kLeastSquares));
}

TEST(SampledOneAssetTest, ADividendMayTakeTheWholePrice) {
  ExpectHonest(SampledOption(FlatOption{.volatility = 0.4, .dividends = {{0.45, 80}}}.Problem(),
                             kLeastSquares));
}

TEST(SampledOneAssetTest, NeedsNoVolatility) {
  const FlatOption option = {.spot = 95, .dividend_yield = 0.1, .volatility = 0};
  for (const SolverOptions& options : {kLeastSquares, kOnline}) {
    const SampledOption sampled(option.Problem(), options);
    EXPECT_TRUE(sampled.summary().price_interval->Contains(TrainedOption(option).At(95).price));
    EXPECT_NEAR(sampled.At({95}).price, TrainedOption(option).At(95).price, 0.01);
  }
}

TEST(SampledOneAssetTest, MayBeExercisedTodayOrExpireToday) {
  for (const std::vector<double>& times : {std::vector{0.0, 0.5, 1.0}, {0.0}}) {
    const SampledOption sampled(FlatOption{.spot = 60, .times = times}.Problem(), kLeastSquares);
    const BasketQuote quote = sampled.WithGreeks({60});
    EXPECT_TRUE(quote.exercise);
    EXPECT_EQ(quote.price, 40);
    EXPECT_EQ(quote.delta[0], -1);
    EXPECT_NEAR(*sampled.summary().price, 40, 1e-12);
    EXPECT_TRUE(sampled.summary().price_interval->Contains(40));
  }
}

TEST(SampledOneAssetTest, GivesTheGreeksOnAndBetweenDates) {
  for (const Right right : {Right::kPut, Right::kCall}) {
    const FlatOption option = {.right = right, .dividend_yield = 0.03};
    const SampledOption sampled(option.Problem(), kLeastSquares);
    for (const double time : {0.0, 0.25, 0.3}) {
      const BasketQuote quote = sampled.WithGreeks({98}, time);
      const Quote exact = TrainedOption(option).At(98, time);
      EXPECT_NEAR(quote.delta[0], exact.delta, 2e-4);
      EXPECT_NEAR(quote.gamma[0], exact.gamma, 1e-4);
      EXPECT_NEAR(quote.theta, exact.theta, 0.02);
    }
  }
}

TEST(SampledOneAssetTest, FindsTheExerciseRegions) {
  for (const Right right : {Right::kPut, Right::kCall}) {
    const FlatOption option = {.right = right, .dividend_yield = 0.05, .times = EqualTimes(1, 4)};
    const auto found =
        Must(SampledOption(option.Problem(), kLeastSquares).pricer().ExerciseRegions());
    const auto exact = Must(TrainedOption(option).pricer().ExerciseRegions());
    ASSERT_EQ(found.size(), 4);
    for (size_t date = 0; date < 4; ++date) {
      ASSERT_EQ(found[date].spots.size(), 1);
      EXPECT_NEAR(found[date].spots[0].low, exact[date].spots[0].low, 0.05);
      EXPECT_NEAR(1e4 / found[date].spots[0].high, 1e4 / exact[date].spots[0].high, 0.05);
    }
  }
}

}  // namespace
}  // namespace kerneltd
