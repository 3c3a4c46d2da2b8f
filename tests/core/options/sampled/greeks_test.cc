// A basket's Greeks, and its values between dates.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <thread>
#include <vector>

#include "core/options/engines/sampled/queries/holding_integral.h"
#include "core/options/engines/sampled/queries/holding_value.h"
#include "core/support/interruption.h"
#include "core/support/mean.h"
#include "core/support/normal.h"
#include "tests/support/baskets/basket_options.h"
#include "tests/support/options/flat_option.h"
#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

const SolverOptions kQuick = {.samples = 1 << 16};

// Unlike in every way that adds a feature.
OptionProblem UnlikeBasket(Basket basket, Right right, size_t assets) {
  OptionProblem problem = BasketPut(basket, assets);
  problem.contract.right = right;
  problem.contract.exercise_times = EqualTimes(1, 4);
  problem.market.correlation[1] = problem.market.correlation[assets] = -0.1;
  for (size_t i = 0; i < assets; ++i) {
    problem.market.assets[i].variance = ForwardCurve::FlatVolatility(0.15 + 0.04 * i);
    problem.market.assets[i].weight *= 1 + 0.01 * i;
  }
  problem.market.assets[1].dividends = {{0.5, 3}};
  return problem;
}

Columns RandomColumns(size_t count, size_t rows, double low, double high) {
  std::mt19937_64 random(count);
  Columns columns(count, rows);
  for (double& value : columns.all()) value = std::uniform_real_distribution(low, high)(random);
  return columns;
}

Columns Moved(Columns log_spots, size_t asset, double shift) {
  for (double& log_spot : log_spots[asset]) log_spot += shift;
  return log_spots;
}

void ExpectTheChainRule(const OptionProblem& problem) {
  constexpr double kShift = 1e-6;
  const BasketFeatures basket(problem, ChooseFeatures(problem));
  const TimedFeatures timed = TimedFeatures(problem, basket).Earlier(0.25);
  Columns log_spots = RandomColumns(problem.market.assets.size(), 11, 4.4, 4.8);
  // Below the floor that its dividend gives it.
  log_spots[1][10] = -5;
  const Columns gradient = RandomColumns(TimedFeatures::Count(basket), 11, -1, 1);
  const auto features_at = [&](const Columns& at) {
    Columns features;
    std::vector<double> levels(at.rows());
    timed.Compute(at, features, levels);
    return features;
  };
  Columns slopes;
  timed.PullBack(log_spots, features_at(log_spots), gradient, slopes);
  for (size_t asset = 0; asset < log_spots.count(); ++asset) {
    const Columns above = features_at(Moved(log_spots, asset, kShift));
    const Columns below = features_at(Moved(log_spots, asset, -kShift));
    for (size_t row = 0; row < log_spots.rows(); ++row) {
      double change = 0;
      for (size_t k = 0; k < gradient.count(); ++k) {
        change += gradient[k][row] * (above[k][row] - below[k][row]);
      }
      EXPECT_NEAR(slopes[asset][row], change / (2 * kShift), 1e-5);
    }
  }
}

TEST(BasketGreeksTest, TheFeaturesSlopesMatchTheirDifferences) {
  using enum Basket;
  for (const Basket basket : {kArithmetic, kGeometric, kMaximum, kMinimum}) {
    for (const Right right : {Right::kPut, Right::kCall}) {
      ExpectTheChainRule(UnlikeBasket(basket, right, 3));
      OptionProblem many = UnlikeBasket(basket, right, 7);
      ExpectTheChainRule(many);
      // Beside so wide a region, an arithmetic basket has a proxy too.
      many.spot_range = 0.9;
      ExpectTheChainRule(many);
    }
    ExpectTheChainRule(BasketPut(basket, 4));
  }
  OptionProblem spread = UnlikeBasket(kArithmetic, Right::kPut, 5);
  spread.market.assets[2].weight = -0.8;
  ExpectTheChainRule(spread);
}

// The step ends on a dividend and an exercise date.
TEST(BasketGreeksTest, FitsAndQuadraturesAgreeBetweenDates) {
  for (const Basket basket : {Basket::kArithmetic, Basket::kMinimum}) {
    const SampledOption option(UnlikeBasket(basket, Right::kPut, 3), kQuick);
    const OptionProcess process(option.problem());
    const StepEvaluators model(option.model().continuation, Precision::kDouble);
    const HoldingValue holding(process, model);
    const Columns log_spots = RandomColumns(3, 8, 4.4, 4.8);
    for (const double time : {0.3, 0.47, 0.4999}) {
      const auto integrate = [&](const Columns& at) {
        Holding result;
        Must(IntegrateHolding(process, model, TimeBand::At(process, 1, time), time, at,
                              {.slopes = true}, result));
        return result;
      };
      Holding answer;
      Must(holding.Compute(1, time, log_spots, {.slopes = true}, Effort::kApproximate, answer));
      const Holding integral = integrate(log_spots);
      const Holding above = integrate(Moved(log_spots, 1, 1e-4));
      const Holding below = integrate(Moved(log_spots, 1, -1e-4));
      for (size_t row = 0; row < log_spots.rows(); ++row) {
        EXPECT_NEAR(answer.values[0][row], integral.values[0][row],
                    option.summary().error_estimate);
        // Slopes are about a hundred times deltas.
        EXPECT_NEAR(answer.slopes[1][row], integral.slopes[1][row], 3);
        EXPECT_NEAR(integral.slopes[1][row], (above.values[0][row] - below.values[0][row]) / 2e-4,
                    0.1);
      }
    }
  }
}

TEST(BasketGreeksTest, EveryBandOfAGeometricPutIsAsAccurateAsItsDates) {
  const SampledOption basket(BasketPut(Basket::kGeometric, 4));
  const TrainedOption exact(GeometricEquivalent(basket.problem()));
  for (const double time : {0.5, 0.53, 0.59, 0.597, 0.5995, 0.5999, 0.93, 0.997, 0.9999}) {
    for (const double level : {92, 96, 99, 101, 110}) {
      const std::vector spots(4, level);
      const Quote one = exact.At(level, time);
      for (const BasketQuote& quote :
           {basket.WithGreeks(spots, time), basket.Approximately(spots, time)}) {
        EXPECT_NEAR(quote.price, one.price, 1e-3) << level << " at " << time;
        EXPECT_NEAR(4 * quote.delta[0], one.delta, 4e-3) << level << " at " << time;
      }
    }
  }
}

TEST(BasketGreeksTest, AnAnswerDoesNotDependOnEarlierOrConcurrentQueries) {
  OptionProblem problem = BasketPut(Basket::kGeometric, 2);
  problem.contract.exercise_times = EqualTimes(0.7, 70);
  const SampledOption fresh(problem, {.samples = 1 << 12});
  const SampledOption used(problem, {.samples = 1 << 12});
  const double price = fresh.Approximately({97, 102}, 0.012).price;
  // This band takes the other's place among those that are kept.
  const std::jthread later([&] { used.Approximately({97, 102}, 0.652); });
  used.Approximately({90, 110}, 0.015);
  EXPECT_EQ(used.Approximately({97, 102}, 0.012).price, price);
}

// With next to no strike, a max-call is one asset and Margrabe's option to exchange it.
TEST(BasketGreeksTest, GammaIsSteadyOnTheDayBeforeTheExpiry) {
  constexpr double kDay = 1.0 / 365;
  OptionProblem problem = MaxCall(2);
  problem.contract.strike = 1e-3;
  problem.contract.exercise_times = {1};
  const SampledOption call(problem, {.samples = 1 << 12});
  const double deviation = 0.2 * std::sqrt(2 * kDay);
  for (const double spot : {98.0, 99.0, 99.5, 100.0, 100.4, 101.0, 102.0}) {
    const double gamma =
        NormalDensity(std::log(spot / 100) / deviation + deviation / 2) / (spot * deviation);
    // The peak is 0.27.
    EXPECT_NEAR(call.WithGreeks({spot, 100}, 1 - kDay).gamma[0], gamma, 0.015) << spot;
  }
}

// The value is sharpest where the assets tie at the strike, which few of the region's states do.
TEST(BasketGreeksTest, ABandThatMissesTheKinkNearTodaysSpotsIsNotUsed) {
  OptionProblem problem = BasketPut(Basket::kMaximum, 3);
  problem.contract.right = Right::kCall;
  problem.contract.exercise_times = {0.7, 1};
  problem.market.correlation = {1, 0.5, -0.2, 0.5, 1, 0.3, -0.2, 0.3, 1};
  problem.market.assets[2].variance = ForwardCurve::FlatVolatility(0.4);
  const SampledOption call(problem, {.samples = 1 << 18});
  const OptionProcess process(problem);
  const StepEvaluators model(call.model().continuation, Precision::kDouble);
  const Columns log_spots = RandomColumns(3, 16, 4.57, 4.63);
  for (const double time : {0.98, 0.995}) {
    Holding answer;
    Must(
        HoldingValue(process, model).Compute(1, time, log_spots, {}, Effort::kApproximate, answer));
    Holding exact;
    Must(IntegrateHolding(process, model, TimeBand::At(process, 1, time), time, log_spots, {},
                          exact));
    for (size_t row = 0; row < log_spots.rows(); ++row) {
      EXPECT_NEAR(answer.values[0][row], exact.values[0][row], 0.05) << time;
    }
  }
}

// With no yield a call is worth the European, whose quadrature sees the payoff itself.
TEST(BasketGreeksTest, AMaximumOfManyUnlikeAssetsIsCloseAroundTodaysSpots) {
  OptionProblem problem = UnlikeBasket(Basket::kMaximum, Right::kCall, 12);
  problem.market.assets[1].dividends.clear();
  const SampledOption call(problem, {.samples = 1 << 19});
  problem.contract.exercise_times = {1};
  const OptionProcess european(problem);
  const Columns log_spots = RandomColumns(12, 64, std::log(80), std::log(120));
  Holding exact;
  Must(IntegrateHolding(european, {{}, Precision::kDouble}, TimeBand::At(european, 0, 0), 0,
                        log_spots, {}, exact));
  std::vector<double> errors;
  for (size_t row = 0; row < log_spots.rows(); ++row) {
    std::vector<double> spots;
    for (size_t i = 0; i < 12; ++i) spots.push_back(std::exp(log_spots[i][row]));
    errors.push_back(call.At(spots).price - exact.values[0][row]);
  }
  // The quadrature's own error is much the same in every row.
  const double mean = Mean(errors);
  for (double& error : errors) error = std::abs(error - mean);
  EXPECT_LT(Mean(errors), 0.085);
}

// As those of file format 1 are.
TEST(BasketGreeksTest, AModelOfTheBasicFeaturesIsPricedWithThose) {
  const OptionProblem problem = UnlikeBasket(Basket::kMinimum, Right::kPut, 6);
  const SampledOption online(problem, {.method = Method::kOnlineTd, .samples = 2000});
  EXPECT_EQ(online.model().continuation[0].feature_count,
            BasketFeatures(problem, FeatureSet()).count());
  EXPECT_NEAR(online.At(SpotsOf(problem)).price, *online.summary().price, 1e-3);
}

TEST(BasketGreeksTest, ABandsFitStopsWhenInterruptedAndLeavesNothingBehind) {
  const SampledOption put(BasketPut(Basket::kGeometric, 2), kQuick);
  const OptionProcess process(put.problem());
  const StepEvaluators model(put.model().continuation, Precision::kDouble);
  const HoldingValue holding(process, model);
  Columns log_spots(2, 1);
  std::ranges::fill(log_spots.all(), std::log(97));
  Holding answer;
  const auto compute = [&](int polls) {
    const auto after_polls = [&] { return --polls < 0; };
    const InterruptionScope scope(after_polls);
    return holding.Compute(0, 0.01, log_spots, {}, Effort::kApproximate, answer);
  };
  for (const int polls : {0, 10, 100}) EXPECT_TRUE(absl::IsCancelled(compute(polls))) << polls;
  Must(compute(1'000'000));
  // A quadrature would be cancelled, so this shows that the band is kept and has a fit.
  Must(compute(0));
  EXPECT_NEAR(answer.values[0][0], put.Approximately({97, 97}, 0.01).price, 1e-9);
}

TEST(BasketGreeksTest, OnlyApproximateAnswersWaitForABand) {
  const SampledOption put(BasketPut(Basket::kGeometric, 2), kQuick);
  put.At({97, 97}, 0.43);
  // Reading a band that has been fitted is never interrupted.
  const auto always = [] { return true; };
  const InterruptionScope scope(always);
  EXPECT_ANY_THROW(put.Approximately({97, 97}, 0.43));
}

// The scheduler pauses a query within its poll.
TEST(BasketGreeksTest, AQueryPausedInABandsFitHoldsUpNoOther) {
  const SampledOption put(BasketPut(Basket::kGeometric, 2), kQuick);
  const auto price = [&] { return put.Approximately({97, 97}, 0.43).price; };
  double meanwhile = 0;
  const auto pause = [&] {
    if (meanwhile == 0) std::thread([&] { meanwhile = price(); }).join();
    return false;
  };
  const InterruptionScope scope(pause);
  const double paused = price();
  EXPECT_EQ(paused, meanwhile);
}

// A band may be evicted at any moment, so having it at hand cannot make a query quick.
TEST(BasketGreeksTest, OnlyApproximateAnswersOnDatesAreQuick) {
  const SampledOption put(BasketPut(Basket::kGeometric, 2), kQuick);
  const auto is_quick = [&](double time, WantedGreeks greeks = {}) {
    return put.pricer()
               .Cost(Must(Locate(put.problem().contract, time)), greeks, Effort::kApproximate)
               .Seconds(1) < 1e-5;
  };
  EXPECT_TRUE(is_quick(0) && is_quick(0.4) && is_quick(1));
  EXPECT_FALSE(is_quick(0.4, {.rho = true}));
  EXPECT_FALSE(is_quick(0.43));
  put.Approximately({100, 100}, 0.43);
  EXPECT_FALSE(is_quick(0.43));
}

// Against the exact solver, by differences of the one asset that the basket is.
TEST(BasketGreeksTest, VegaAndRhoMatchThoseOfAGeometricBasketsEquivalent) {
  for (const Right right : {Right::kPut, Right::kCall}) {
    OptionProblem problem = UnlikeBasket(Basket::kGeometric, right, 3);
    problem.market.assets[1].dividends.clear();
    problem.market.assets[2].dividend_yield = ForwardCurve::FlatRate(0.15);
    const SampledOption basket(problem, kQuick);
    const std::vector<double> spots = {95, 105, 99};
    for (const double time : {0.0, 0.4}) {
      const auto slope = [&](auto curve_of) {
        OptionProblem shifted = problem;
        curve_of(shifted.market) = curve_of(shifted.market).Shifted(1e-5);
        const auto price = [&](const OptionProblem& of) {
          return TrainedOption(GeometricEquivalent(of)).At(GeometricLevel(of, spots), time).price;
        };
        return (price(shifted) - price(problem)) / 1e-5;
      };
      const BasketQuote quote = basket.WithVegaAndRho(spots, time);
      for (size_t i = 0; i < 3; ++i) {
        const double vega =
            slope([i](Market& market) -> auto& { return market.assets[i].variance; });
        EXPECT_NEAR(quote.vega[i], vega, 0.15);
      }
      EXPECT_NEAR(quote.rho / slope([](Market& market) -> auto& { return market.rate; }), 1, 0.01);
    }
  }
}

// Like assets in lockstep are one asset, whose vega they share.
TEST(BasketGreeksTest, VegaAndRhoFollowCurvesAndDividends) {
  OptionProblem single = FlatOption{.times = EqualTimes(1, 4), .dividends = {{0.6, 6}}}.Problem();
  single.market.rate = {ForwardCurve::Quote::kZeroRate, {{0.3, 0.01}, {1, 0.06}}};
  single.market.assets[0].variance = {ForwardCurve::Quote::kVolatility, {{0.2, 0.4}, {1, 0.25}}};
  OptionProblem pair = single;
  pair.market.assets[0].weight = 0.5;
  pair.market.assets.push_back(pair.market.assets[0]);
  pair.market.correlation = EqualCorrelations(2, 1);
  const SampledOption basket(pair, kQuick);
  for (const double time : {0.0, 0.1, 0.7}) {
    const Quote exact = TrainedOption(single).At(98, time);
    const BasketQuote quote = basket.WithVegaAndRho({98, 98}, time);
    EXPECT_NEAR(2 * quote.vega[1] / exact.vega, 1, 0.015);
    EXPECT_NEAR(quote.rho / exact.rho, 1, 0.015);
  }
  for (const double time : {0.75, 1.0}) {
    const BasketQuote exercised = basket.WithVegaAndRho({65, 65}, time);
    EXPECT_THAT(exercised.vega, testing::Each(0));
    EXPECT_EQ(exercised.rho, 0);
  }
}

}  // namespace
}  // namespace kerneltd
