// The lattice for two to four assets, against answers found by other means.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "core/options/engines/engine_choice.h"
#include "core/options/option_training.h"
#include "tests/support/baskets/basket_options.h"
#include "tests/support/options/flat_option.h"
#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

using enum absl::StatusCode;

TEST(LatticeTest, AMaximumPutWithOnlyItsExpiryLeftHasStulzsPrice) {
  OptionProblem problem = BasketPut(Basket::kMaximum, 2);
  problem.contract.exercise_times = EqualTimes(2, 8);
  problem.market.rate = ForwardCurve::FlatRate(0.04);
  problem.market.correlation = EqualCorrelations(2, 0.6);
  problem.market.assets = {{100, ForwardCurve::FlatVolatility(0.25), ForwardCurve::FlatRate(0.01)},
                           {100, ForwardCurve::FlatVolatility(0.3), ForwardCurve::FlatRate(0.03)}};
  EXPECT_NEAR(BasketOption(problem).At({89, 95}, 1.75).price, 6.55000, 1e-4);
}

TEST(LatticeTest, RandomGeometricBasketsMatchTheirOneAssetEquivalents) {
  std::mt19937_64 random(1);
  const auto uniform = [&](double low, double high) {
    return std::uniform_real_distribution(low, high)(random);
  };
  for (const size_t assets : {2, 2, 2, 2, 3, 3, 4}) {
    OptionProblem problem = BasketPut(Basket::kGeometric, assets);
    problem.contract.right = uniform(0, 1) < 0.5 ? Right::kPut : Right::kCall;
    const double expiry = uniform(0.5, 4);
    problem.contract.exercise_times = {uniform(0.3, 0.4) * expiry, uniform(0.6, 0.7) * expiry,
                                       expiry};
    problem.market.correlation = EqualCorrelations(assets, uniform(-0.2, 0.7));
    for (Asset& asset : problem.market.assets) {
      asset.variance = ForwardCurve::FlatVolatility(uniform(0.2, 0.5));
      asset.dividend_yield = ForwardCurve::FlatRate(uniform(0, 0.1));
    }
    const BasketOption basket(problem);
    ASSERT_EQ(basket.model().engine, EngineKind::kSmallBasket);
    const TrainedOption exact(GeometricEquivalent(problem));
    for (int row = 0; row < 20; ++row) {
      std::vector<double> spots(assets);
      for (double& spot : spots) spot = uniform(50, 150);
      const double time = uniform(0, expiry);
      const double level = GeometricLevel(problem, spots);
      const Quote one = exact.At(level, time);
      const BasketQuote quote = basket.WithGreeks(spots, time);
      EXPECT_NEAR(quote.price, one.price, basket.summary().error_estimate) << assets << " assets";
      EXPECT_NEAR(quote.delta[0], one.delta * level / spots[0] / static_cast<double>(assets), 5e-4);
      EXPECT_NEAR(quote.theta, one.theta, 0.02 + 2e-3 * std::abs(one.theta));
    }
  }
}

// The other asset is too cheap ever to be the maximum. Some rows fall just before a dividend or a
// change of volatility, some in the last second before a date, and some outside today's region.
TEST(LatticeTest, FollowsCurvesAndDividendsAtAnyTime) {
  OptionProblem single =
      FlatOption{.times = EqualTimes(1, 4), .dividends = {{0.01, 1}, {0.5, 2}, {0.6, 4}}}.Problem();
  single.market.rate = {ForwardCurve::Quote::kZeroRate, {{0.3, 0.01}, {1, 0.06}}};
  single.market.assets[0].variance = {ForwardCurve::Quote::kVolatility, {{0.2, 0.4}, {1, 0.25}}};
  single.market.assets[0].proportional_dividends = {{0.8, 0.02}};
  OptionProblem pair = single;
  pair.contract.basket = Basket::kMaximum;
  pair.market.assets.insert(pair.market.assets.begin(), {0.01, ForwardCurve::FlatVolatility(0.3)});
  pair.market.correlation = EqualCorrelations(2, 0.4);
  const BasketOption basket(pair);
  const TrainedOption exact(single);
  for (const double time :
       {0.0, 0.009, 0.199, 0.24, 0.25, 0.5 - 3e-8, 0.5, 0.599, 0.74, 0.79, 0.95}) {
    for (const double spot : {50.0, 85.0, 100.0, 120.0, time > 0.1 ? 170.0 : 150.0}) {
      const Quote one = exact.At(spot, time);
      const BasketQuote quote = basket.Rows({0.01, spot}, time, {true, true, false, true, true})[0];
      SCOPED_TRACE(testing::Message() << spot << " at " << time);
      EXPECT_NEAR(quote.price, one.price, 3e-4);
      EXPECT_NEAR(quote.delta[1], one.delta, 1e-4);
      EXPECT_NEAR(quote.gamma[1], one.gamma, 2e-4);
      EXPECT_NEAR(quote.vega[1], one.vega, 0.1);
      EXPECT_NEAR(quote.rho, one.rho, 0.3);
    }
  }
}

// Gammas across the direction in which the assets cannot move magnify every error.
TEST(LatticeTest, AssetsInLockstepHaveTheGammasOfOne) {
  OptionProblem problem = BasketPut(Basket::kGeometric, 2);
  problem.contract.exercise_times = EqualTimes(1, 4);
  problem.market.correlation = EqualCorrelations(2, 1);
  const BasketOption basket(problem);
  EXPECT_EQ(basket.summary().termination, Termination::kConverged);
  const TrainedOption exact(GeometricEquivalent(problem));
  for (const double time : {0.0, 0.4, 0.7}) {
    const Quote one = exact.At(99, time);
    const BasketQuote quote = basket.Rows({99, 99}, time, {.cross_gamma = true})[0];
    EXPECT_NEAR(quote.price, one.price, basket.summary().error_estimate);
    EXPECT_NEAR(quote.cross_gamma[0] / (one.gamma - one.delta / 99), 0.25, 0.005);
    EXPECT_NEAR(quote.cross_gamma[1] / (one.gamma + one.delta / 99), 0.25, 0.005);
  }
}

// Rows lie anywhere in today's region, half of them near the ridge, early and late in gaps.
TEST(LatticeTest, TheEstimateBoundsTheErrorAndIsWithinTwentyTimesIt) {
  for (const Basket basket : {Basket::kMaximum, Basket::kMinimum, Basket::kArithmetic}) {
    OptionProblem problem = BasketPut(basket, 2);
    problem.contract.exercise_times = {0.2, 0.5, 0.6, 1};
    problem.market.assets[1].variance = ForwardCurve::FlatVolatility(0.35);
    SCOPED_TRACE(static_cast<int>(basket));
    const BasketOption usual(problem);
    const BasketOption fine(problem, {.tolerance = usual.summary().error_estimate / 8});
    std::mt19937_64 random(2);
    double worst = 0;
    for (const double time : {0.0, 0.19, 0.3, 0.53, 0.58, 0.73, 0.99}) {
      std::vector<double> spots(600);
      for (double& spot : spots) spot = std::uniform_real_distribution(50.0, 150.0)(random);
      for (size_t i = 0; i < spots.size(); i += 4)
        spots[i] = std::lerp(spots[i + 1], spots[i], 0.1);
      const std::vector<BasketQuote> exact = fine.Rows(spots, time);
      const std::vector<BasketQuote> quotes = usual.Rows(spots, time);
      for (size_t row = 0; row < quotes.size(); ++row) {
        worst = std::max(worst, std::abs(quotes[row].price - exact[row].price));
      }
    }
    EXPECT_LT(worst, 3e-4);
    EXPECT_LT(worst, usual.summary().error_estimate);
    EXPECT_GT(worst, usual.summary().error_estimate / 20);
  }
}

// The tip of its one exercise region errs almost alike at three and at four nodes a deviation.
TEST(LatticeTest, TwoLatticesThatAgreeByChanceAreNotTrusted) {
  OptionProblem problem = BasketPut(Basket::kMaximum, 2);
  problem.contract.strike = 110;
  problem.contract.exercise_times = {0, 0.5, 1};
  problem.market.correlation = EqualCorrelations(2, 0);
  const BasketOption usual(problem);
  const BasketOption fine(problem, {.tolerance = 5e-5});
  for (int spot = 80; spot <= 120; ++spot) {
    const std::vector<double> spots(2, spot);
    EXPECT_NEAR(usual.At(spots, 0.17).price, fine.At(spots, 0.17).price,
                std::min(usual.summary().error_estimate, 3e-4));
  }
}

TEST(LatticeTest, ATighterToleranceRefinesTheLattice) {
  const BasketOption usual(MaxCall(2));
  const BasketOption fine(MaxCall(2), {.tolerance = 1e-4});
  EXPECT_GT(fine.model().density, usual.model().density);
  EXPECT_EQ(fine.summary().termination, Termination::kConverged);
  EXPECT_LE(fine.summary().error_estimate, 1e-4);
  EXPECT_TRUE(usual.summary().price_interval->Contains(*fine.summary().price));
  EXPECT_NEAR(usual.At({100, 100}).price, *usual.summary().price, 1e-11);
}

TEST(LatticeTest, LeavesToSamplingWhatItCannotDo) {
  OptionProblem problem = BasketPut(Basket::kArithmetic, 4);
  problem.contract.exercise_times = EqualTimes(1, 4);
  EXPECT_EQ(ChooseEngine(problem, {}), EngineKind::kSmallBasket);
  EXPECT_EQ(ChooseEngine(problem, {.samples = 1000}), EngineKind::kSampled);
  problem.contract.exercise_times = EqualTimes(1, 52);
  EXPECT_EQ(ChooseEngine(problem, {}), EngineKind::kSampled);
  EXPECT_THAT(PlanTraining(problem, {.method = Method::kExpectedTd}),
              FailsWith(kInvalidArgument, "too large"));
  problem = BasketPut(Basket::kArithmetic, 2);
  problem.market.assets[1].variance = ForwardCurve::FlatVolatility(0);
  EXPECT_EQ(ChooseEngine(problem, {}), EngineKind::kSampled);
}

TEST(LatticeTest, ObeysACancellationAndKeepsAWholeModelAtATimeLimit) {
  EXPECT_THAT(Train(MaxCall(2), {}, {[](const Progress&) { return Directive::kCancel; }}),
              FailsWith(kCancelled, ""));
  const Solution hurried = Must(
      Train(MaxCall(2), {.tolerance = 1e-5}, {[](const Progress&) { return Directive::kFinish; }}));
  EXPECT_EQ(hurried.summary.termination, Termination::kTimeLimit);
  EXPECT_TRUE(hurried.summary.price_interval->Contains(13.9018));
}

TEST(LatticeTest, RefusesAModelOfAnotherOption) {
  KernelModel model = BasketOption(MaxCall(2)).model();
  EXPECT_THAT(OpenPricer(MaxCall(3), model), FailsWith(kInvalidArgument, "region"));
  model.density = 1e9;
  EXPECT_THAT(OpenPricer(MaxCall(2), model), FailsWith(kInvalidArgument, "not of this option"));
}

}  // namespace
}  // namespace kerneltd
