#include <gtest/gtest.h>

#include <cmath>
#include <numeric>
#include <random>
#include <vector>

#include "core/options/engines/sampled/queries/holding_integral.h"
#include "tests/support/baskets/basket_options.h"
#include "tests/support/options/flat_option.h"
#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

const SolverOptions kQuick = {.samples = 1 << 16};

// A 95% interval misses now and then, but not by its own width.
void ExpectHolds(const SampledOption& option, double exact, double widest, double uncertainty = 0) {
  const Interval interval = *option.summary().price_interval;
  EXPECT_GE(exact, interval.low - interval.width() - uncertainty);
  EXPECT_LE(exact, interval.high + interval.width() + uncertainty);
  EXPECT_LT(interval.width(), widest);
}

// Correlations of any sign from `factors` sources of risk: singular with fewer than the assets.
std::vector<double> RandomCorrelations(size_t assets, size_t factors, std::mt19937_64& random) {
  std::vector<std::vector<double>> loadings(assets, std::vector<double>(factors));
  for (auto& row : loadings) {
    for (double& loading : row) loading = std::normal_distribution(0.3, 1.0)(random);
  }
  const auto dot = [&](size_t i, size_t j) {
    return std::inner_product(loadings[i].begin(), loadings[i].end(), loadings[j].begin(), 0.0);
  };
  std::vector<double> matrix;
  for (size_t i = 0; i < assets; ++i) {
    for (size_t j = 0; j < assets; ++j) {
      matrix.push_back(dot(i, j) / std::sqrt(dot(i, i) * dot(j, j)));
    }
  }
  return matrix;
}

OptionProblem RandomGeometricBasket(std::mt19937_64& random) {
  const auto between = [&](double low, double high) {
    return std::uniform_real_distribution(low, high)(random);
  };
  const size_t assets = 2 + random() % 6;
  OptionProblem problem = BasketPut(Basket::kGeometric, assets);
  for (Asset& asset : problem.market.assets) {
    asset = {.spot = std::pow(10, between(-2, 4)),
             .variance = ForwardCurve::FlatVolatility(between(0.1, 0.5)),
             .dividend_yield = ForwardCurve::FlatRate(between(0, 0.08)),
             .weight = between(0.5, 1.5) / static_cast<double>(assets)};
  }
  problem.market.correlation = RandomCorrelations(assets, 2 + random() % assets, random);
  problem.contract.right = random() % 2 == 0 ? Right::kPut : Right::kCall;
  problem.contract.strike = between(0.9, 1.1) * GeometricLevel(problem, SpotsOf(problem));
  problem.contract.exercise_times =
      EqualTimes(between(0.2, 3), 1 + static_cast<int>(random() % 12));
  return problem;
}

TEST(BasketTest, RandomGeometricBasketsMatchTheirOneAssetEquivalents) {
  std::mt19937_64 random(2);
  for (int trial = 0; trial < 12; ++trial) {
    SCOPED_TRACE(trial);
    const SampledOption basket(RandomGeometricBasket(random), kQuick);
    const OptionProblem& problem = basket.problem();
    const TrainedOption exact(GeometricEquivalent(problem));
    ExpectHolds(basket, exact.At(GeometricLevel(problem, SpotsOf(problem))).price,
                1e-4 * problem.contract.strike);
    for (const double share : {0.0, 0.43, 0.95}) {
      std::vector<double> spots = SpotsOf(problem);
      for (double& spot : spots) spot *= std::uniform_real_distribution(0.8, 1.2)(random);
      const double time = share * problem.contract.expiry();
      EXPECT_NEAR(basket.At(spots, time).price,
                  exact.At(GeometricLevel(problem, spots), time).price,
                  3 * basket.summary().error_estimate);
    }
  }
}

TEST(BasketTest, GeometricGreeksMatchByTheChainRule) {
  const SampledOption basket(BasketPut(Basket::kGeometric, 4), {.samples = 1 << 19});
  const TrainedOption exact(GeometricEquivalent(basket.problem()));
  const std::vector<double> spots = {90, 100, 105, 112};
  const double level = GeometricLevel(basket.problem(), spots);
  for (const double time : {0.0, 0.43, 0.6}) {
    const BasketQuote quote = basket.WithGreeks(spots, time);
    const Quote one = exact.At(level, time);
    EXPECT_NEAR(quote.theta, one.theta, 0.01);
    for (size_t i = 0; i < 4; ++i) {
      const double slope = level / 4 / spots[i];
      EXPECT_NEAR(quote.delta[i], one.delta * slope, 3e-4);
      EXPECT_NEAR(quote.gamma[i], one.gamma * slope * slope - one.delta * slope * 0.75 / spots[i],
                  6e-5);
    }
  }
}

// The prices are those of long primal-dual runs, and lie in the intervals of Becker, Cheridito and
// Jentzen, "Deep optimal stopping" (2019).
TEST(BasketTest, MaxCallsMatchThePublishedPrices) {
  ExpectHolds(SampledOption(MaxCall(2), kQuick), 13.902, 0.03, 0.001);
  ExpectHolds(SampledOption(MaxCall(5), kQuick), 26.155, 0.04, 0.002);
  ExpectHolds(SampledOption(MaxCall(20), kQuick), 51.776, 0.08, 0.004);
}

TEST(BasketTest, AnArithmeticPutConvergesByDefault) {
  const SampledOption put(BasketPut(Basket::kArithmetic, 5));
  EXPECT_EQ(put.summary().termination, Termination::kConverged);
  EXPECT_DOUBLE_EQ(*put.summary().options.tolerance, 0.0015);
  ExpectHolds(put, 3.1020, 0.003, 0.0003);
  EXPECT_NEAR(put.At(SpotsOf(put.problem(), 0.9)).price, 9.6733, 0.004);
}

// Perfectly correlated like assets are one asset, whatever is struck and whatever they pay.
TEST(BasketTest, EveryBasketOfIdenticalAssetsIsOneAsset) {
  const FlatOption single = {.times = EqualTimes(1, 6), .dividends = {{0.3, 2}, {0.5, 2}}};
  for (const Basket basket :
       {Basket::kArithmetic, Basket::kGeometric, Basket::kMaximum, Basket::kMinimum}) {
    OptionProblem problem = BasketPut(basket, 3);
    problem.contract.exercise_times = single.times;
    problem.market.correlation = EqualCorrelations(3, 1);
    for (Asset& asset : problem.market.assets) asset.dividends = single.dividends;
    // With the quick count of samples, a minimum's width is 0.027 to 0.032 by seed.
    const SampledOption option(problem, {.samples = 1 << 18});
    ExpectHolds(option, TrainedOption(single).At(100).price, 0.03);
  }
}

// (K - min)+ and (K - max)+ sum to the two assets' own puts, whatever the correlation.
TEST(BasketTest, EuropeanWorstOfAndBestOfSumToTheSinglePuts) {
  OptionProblem problem = BasketPut(Basket::kMinimum, 2);
  problem.contract = {.strike = 1, .exercise_times = {1}, .basket = Basket::kMinimum};
  problem.market.correlation = EqualCorrelations(2, -0.6);
  problem.market.assets = {
      {.spot = 0.02, .variance = ForwardCurve::FlatVolatility(0.2), .weight = 50},
      {.spot = 4000, .variance = ForwardCurve::FlatVolatility(0.4), .weight = 1 / 4000.0}};
  // With fewer samples, the targets' noise alone can exceed what is allowed below.
  const SolverOptions options = {.samples = 1 << 19};
  const SampledOption worst(problem, options);
  problem.contract.basket = Basket::kMaximum;
  const SampledOption best(problem, options);
  const auto single = [](double volatility, double spot) {
    return TrainedOption(FlatOption{.strike = 1, .volatility = volatility, .times = {1}})
        .At(spot)
        .price;
  };
  EXPECT_NEAR(*worst.summary().price + *best.summary().price, single(0.2, 1) + single(0.4, 1),
              5e-5);
  EXPECT_NEAR(worst.At({0.018, 4400}).price + best.At({0.018, 4400}).price,
              single(0.2, 0.9) + single(0.4, 1.1), 3e-4);
}

// Only the part of the life in which both assets move adds to their covariance.
TEST(BasketTest, IntegratesVolatilityCurvesThatDiffer) {
  OptionProblem problem = BasketPut(Basket::kGeometric, 2);
  problem.contract.exercise_times = {1};
  problem.market.correlation = EqualCorrelations(2, 0.8);
  OptionProblem flat = problem;
  problem.market.assets[0].variance = {ForwardCurve::Quote::kVolatility, {{0.25, 0.4}, {1, 0.2}}};
  flat.market.correlation = EqualCorrelations(2, 0.4);
  ExpectHolds(SampledOption(problem, kQuick),
              TrainedOption(GeometricEquivalent(flat)).At(100).price, 1e-3);
}

// A model trained at the queried spots bounds the price there independently.
TEST(BasketTest, UnlikeAssetsArePricedAcrossTheRegionWithinTheEstimate) {
  for (const Basket basket : {Basket::kArithmetic, Basket::kMinimum}) {
    OptionProblem problem = BasketPut(basket, 3);
    problem.market.correlation = {1, -0.5, 0.3, -0.5, 1, 0.2, 0.3, 0.2, 1};
    problem.market.assets[0].variance = ForwardCurve::FlatVolatility(0.45);
    problem.market.assets[1].dividend_yield = ForwardCurve::FlatRate(0.06);
    problem.market.assets[2].dividends = {{0.55, 4}};
    const SampledOption today(problem, kQuick);
    const std::vector<double> corner = {118, 82, 119};
    for (size_t i = 0; i < 3; ++i) problem.market.assets[i].spot = corner[i];
    const double price = *SampledOption(problem, kQuick).summary().price;
    EXPECT_NEAR(today.At(corner).price, price, 3 * today.summary().error_estimate);
    EXPECT_NEAR(today.At(corner).price, price, 0.05);
  }
}

// With no yield a call is never exercised early, so it is worth the European, whose quadrature
// sees the payoff itself.
TEST(BasketTest, TheEstimateCoversOneAssetSetAgainstManyUnlikeOthers) {
  OptionProblem problem = MaxCall(12);
  problem.contract.exercise_times = EqualTimes(1, 6);
  problem.market.correlation = EqualCorrelations(12, 0.4);
  for (size_t i = 0; i < 12; ++i) {
    problem.market.assets[i] = {.spot = 100,
                                .variance = ForwardCurve::FlatVolatility(0.15 + 0.027 * i)};
  }
  const SampledOption bermudan(problem, {.samples = 1 << 18});
  problem.contract.exercise_times = {1};
  const OptionProcess european(problem);
  for (const int date : {0, 1, 3}) {
    for (const size_t leader : {0, 5, 11}) {
      Columns corner(12, 1);
      std::vector<double> spots;
      for (size_t i = 0; i < 12; ++i) {
        const Interval side = bermudan.model().regions[date][i];
        corner[i][0] = i == leader ? side.high : side.low;
        spots.push_back(std::exp(corner[i][0]));
      }
      Holding holding;
      Must(IntegrateHolding(european, {{}, Precision::kDouble}, TimeBand::At(european, 0, 0),
                            date / 6.0, corner, {}, holding));
      const double exact = holding.values[0][0];
      const double price = bermudan.At(spots, date / 6.0).price;
      EXPECT_NEAR(price, exact, bermudan.summary().error_estimate);
      EXPECT_NEAR(price, exact, 0.005 * exact);
    }
  }
}

TEST(BasketTest, TheIntervalHoldsThePriceOfEvenAPoorModel) {
  const OptionProblem problem = BasketPut(Basket::kGeometric, 2);
  const double exact = TrainedOption(GeometricEquivalent(problem)).At(100).price;
  int covered = 0;
  for (uint64_t seed = 0; seed < 20; ++seed) {
    covered += SampledOption(problem, {.seed = seed, .samples = 1})
                   .summary()
                   .price_interval->Contains(exact);
  }
  // Fewer has a chance of 0.3% at a true coverage of 95%.
  EXPECT_GE(covered, 16);
}

}  // namespace
}  // namespace kerneltd
