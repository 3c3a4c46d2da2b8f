// Faults that users of other pricers have met, and the limits of the method.
#include <gtest/gtest.h>

#include <cmath>
#include <thread>

#include "core/options/option_training.h"
#include "core/options/risk/implied_volatility.h"
#include "core/options/risk/quote.h"
#include "core/support/interruption.h"
#include "tests/support/options/dense_reference.h"
#include "tests/support/options/flat_option.h"
#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

using absl::StatusCode;

double Reference(const FlatOption& option) {
  return DenseReference(option.Problem(), 0, {option.spot})[0].continuation;
}

TEST(EdgeCases, AWorthlessOptionIsNeverExercised) {
  const TrainedOption put({.volatility = 0.05});
  for (const double time : {0.5, 1.0}) {
    const Quote quote = put.At(1000, time);
    EXPECT_EQ(quote.price, 0);
    EXPECT_FALSE(quote.exercise);
  }
  EXPECT_FALSE(put.At(100, 1).exercise);
  EXPECT_FALSE(std::signbit(put.At(100).intrinsic));
}

TEST(EdgeCases, ACallIsExercisedEarlyWhenTheRateIsNegative) {
  const FlatOption call = {.right = Right::kCall,
                           .strike = 80,
                           .rate = -0.05,
                           .volatility = 0.03,
                           .times = EqualTimes(3, 12)};
  const TrainedOption trained(call);
  // It is sure to be exercised at the first chance.
  EXPECT_NEAR(trained.At(100).price, 100 - 80 * std::exp(0.05 / 4), 1e-7);
  EXPECT_TRUE(trained.At(100, 1).exercise);
  EXPECT_EQ(Must(trained.pricer().ExerciseRegions())[0].spots.at(0).high, kInfinity);
}

TEST(EdgeCases, AtAZeroRateAPutIsEuropean) {
  const TrainedOption put({.rate = 0});
  EXPECT_NEAR(put.At(100).price, 100 * std::erf(0.1 / std::sqrt(2)), 1e-7);
  EXPECT_FALSE(put.At(1, 0.5).exercise);
  EXPECT_TRUE(Must(put.pricer().ExerciseRegions())[5].spots.empty());
}

TEST(EdgeCases, NoVolatilityKeepsTheEarlyExerciseValue) {
  for (const double volatility : {0.0, 1e-12, 1e-8, 1e-5, 1e-3}) {
    const TrainedOption put({.volatility = volatility, .times = EqualTimes(1, 4)});
    EXPECT_NEAR(put.At(90).price, 100 * std::exp(-0.05 / 4) - 90, 1e-7) << volatility;
    EXPECT_NEAR(put.At(90).delta, -1, 1e-9) << volatility;
  }
}

TEST(EdgeCases, NoVolatilityExercisesAtTheBestTimeOnThePath) {
  for (const double volatility : {0.0, 1e-9}) {
    const FlatOption put = {.rate = 0.03,
                            .dividend_yield = 0.1,
                            .volatility = volatility,
                            .times = EqualTimes(15, 30),
                            .dividends = {{2.2, 5}}};
    const TrainedOption trained(put);
    for (const double spot : {3.0, 20.0, 45.0, 70.0, 400.0}) {
      double best = 0;
      for (const double time : put.times) {
        const double paid = time > 2.2 ? 5 * std::exp(-0.07 * (time - 2.2)) : 0;
        const double level = std::max(spot * std::exp(-0.07 * time) - paid, 0.0);
        best = std::max(best, std::exp(-0.03 * time) * (100 - level));
      }
      EXPECT_NEAR(trained.At(spot).price, best, 1e-7) << spot;
    }
  }
}

TEST(EdgeCases, AStepWithNoVarianceAmongOthers) {
  OptionProblem still = FlatOption{.times = {0.5, 0.75, 1}}.Problem();
  OptionProblem almost = still;
  const auto curve = [](double extra) {
    return ForwardCurve(ForwardCurve::Quote::kVolatility,
                        {{0.5, 0.2}, {0.75, std::sqrt((0.02 + extra) / 0.75)}, {1, 0.2}});
  };
  still.market.assets[0].variance = curve(0);
  almost.market.assets[0].variance = curve(1e-7);
  EXPECT_NEAR(TrainedOption(still).At(100).price, DenseReference(almost, 0, {100})[0].continuation,
              2e-6);
}

TEST(EdgeCases, OnExpiryDayThePriceAndDeltaAreThePayoffs) {
  const Quote quote = TrainedOption({.right = Right::kCall, .times = {0}}).At(100.2);
  EXPECT_DOUBLE_EQ(quote.price, 100.2 - 100);
  EXPECT_EQ(quote.delta, 1);
  EXPECT_TRUE(quote.exercise);
  const Quote an_hour_before = TrainedOption({.times = {1.0 / 8760}}).At(100);
  EXPECT_NEAR(an_hour_before.price, Reference({.times = {1.0 / 8760}}), 1e-7);
  EXPECT_NEAR(an_hour_before.gamma, 1 / (100 * 0.2 * std::sqrt(2 * M_PI / 8760)), 1e-4);
}

TEST(EdgeCases, GreeksAreFiniteAtAnySpotAndTime) {
  for (const Right right : {Right::kPut, Right::kCall}) {
    for (const double volatility : {0.0, 0.2, 4.9}) {
      const TrainedOption option({.right = right,
                                  .dividend_yield = 0.02,
                                  .volatility = volatility,
                                  .dividends = {{0.4, 3}}});
      for (const double time : {0.0, 0.4, 0.5 - 2e-9, 0.5, 1 - 2e-9, 1.0}) {
        for (const Quote& quote : option.At({5e-324, 1e-30, 3, 100, 1e30, 1e100}, time)) {
          ASSERT_TRUE(std::isfinite(quote.price + quote.delta + quote.gamma + quote.theta +
                                    quote.vega + quote.rho));
          ASSERT_LE(std::abs(quote.delta), 1 + 1e-6);
        }
      }
    }
  }
}

TEST(EdgeCases, ADividendJustBeforeExpiryCounts) {
  const FlatOption paying = {.times = {1}, .dividends = {{1 - 1e-8, 7}}};
  EXPECT_NEAR(TrainedOption(paying).At(100).price, Reference({.strike = 107, .times = {1}}), 1e-6);
}

TEST(EdgeCases, ADividendAboveTheSpotLeavesNothing) {
  const FlatOption put = {.spot = 1, .strike = 10, .times = {0.5, 1}, .dividends = {{0.4, 8}}};
  EXPECT_NEAR(TrainedOption(put).At(1).price, 10 * std::exp(-0.05 * 0.5), 1e-8);
  EXPECT_NEAR(TrainedOption(put).At(1).delta, 0, 1e-8);
}

TEST(EdgeCases, DeltaIsInTheQuotedSpotWhenDividendsAreLarge) {
  const FlatOption put = {
      .spot = 300, .strike = 300, .times = EqualTimes(1, 4), .dividends = {{0.45, 50}}};
  EXPECT_NEAR(TrainedOption(put).At(300).delta, DenseReference(put.Problem(), 0, {300})[0].delta,
              1e-7);
}

TEST(EdgeCases, NoDateIsMovedToFitAGrid) {
  const FlatOption put = {.spot = 70, .times = {0.1234567, 1}};
  FlatOption a_minute_later = put;
  a_minute_later.times[0] += 2e-6;
  const double change = Reference(a_minute_later) - Reference(put);
  ASSERT_LT(change, -5e-6);
  EXPECT_NEAR(TrainedOption(a_minute_later).At(70).price - TrainedOption(put).At(70).price, change,
              1e-8);
}

TEST(EdgeCases, OtherRequestsInFlightChangeNothing) {
  const FlatOption put = {.dividends = {{0.3, 2}}};
  const Quote alone = TrainedOption(put).At(97, 0.2);
  const TrainedOption shared(put);
  std::vector<std::jthread> threads;
  for (int thread = 0; thread < 4; ++thread) {
    threads.emplace_back([&, thread] {
      shared.At(80 + thread, 0.1 * thread);
      const Quote quote = shared.At(97, 0.2);
      EXPECT_EQ(std::tie(quote.price, quote.vega, quote.rho),
                std::tie(alone.price, alone.vega, alone.rho));
    });
  }
}

TEST(EdgeCases, AQuoteWithNoSingleVolatilityNamesItsBound) {
  const OptionProblem put = FlatOption{.spot = 80, .times = {0.5, 1}}.Problem();
  EXPECT_THAT(ImpliedVolatility(put, 17),
              FailsWith(StatusCode::kOutOfRange, "above 17.5309912, the value at zero"));
  EXPECT_THAT(ImpliedVolatility(put, 99), FailsWith(StatusCode::kOutOfRange, "below 97.5309912"));
  EXPECT_THAT(ImpliedVolatility(put, 97), FailsWith(StatusCode::kOutOfRange, "500%"));
  EXPECT_THAT(ImpliedVolatility(FlatOption{.spot = 80, .times = {0, 1}}.Problem(), 20),
              FailsWith(StatusCode::kOutOfRange, "intrinsic"));
  EXPECT_THAT(ImpliedVolatility(FlatOption{.spot = 90, .times = {0}}.Problem(), 12),
              FailsWith(StatusCode::kOutOfRange, "expires now and is worth 10"));
}

TEST(EdgeCases, APutThatLosesValueWithVolatilityInverts) {
  const FlatOption put = {
      .spot = 10, .strike = 10, .volatility = 0.3, .times = {0.1}, .dividends = {{0.05, 10.2}}};
  const double price = TrainedOption(put).At(10).price;
  ASSERT_LT(price, 10 * std::exp(-0.05 * 0.1) - 0.01);
  EXPECT_NEAR(Must(ImpliedVolatility(put.Problem(), price)), 0.3, 1e-8);
}

TEST(EdgeCases, RhoOfALongOptionAtALowRate) {
  const Quote put = TrainedOption({.rate = 0.01, .times = {15}}).At(100);
  const double lower = (0.01 - 0.02) * 15 / (0.2 * std::sqrt(15));
  EXPECT_NEAR(put.rho, -15 * 100 * std::exp(-0.15) * 0.5 * std::erfc(lower / std::sqrt(2)), 2e-3);
}

// Early exercise is worth nothing yet, and its worth grows from a slope of zero.
TEST(EdgeCases, RhoAtARateOfZeroIsTheEuropeanOptions) {
  const double above_strike = 0.5 * std::erfc(0.1 / std::sqrt(2));
  for (const Right right : {Right::kPut, Right::kCall}) {
    const TrainedOption option({.right = right, .rate = 0, .times = EqualTimes(1, 50)});
    EXPECT_NEAR(option.At(100).rho, 100 * (above_strike - (right == Right::kPut)), 2e-5);
  }
}

// Rounding in the slope of the value at high spots once grew with them into false kinks.
TEST(EdgeCases, VegaAndRhoOfACallFarInTheMoney) {
  const TrainedOption call({.right = Right::kCall, .times = EqualTimes(1, 40)});
  for (const double spot : {1e4, 1e10, 1e15}) {
    const Quote quote = call.At(spot, 0.31);
    EXPECT_NEAR(quote.rho, 100 * 0.69 * std::exp(-0.05 * 0.69), 1e-4) << spot;
    EXPECT_NEAR(quote.vega, 0, 1e-4) << spot;
  }
}

TEST(EdgeCases, ACallOfEnormousVarianceIsWorthNearlyItsSpot) {
  FlatOption call = {.right = Right::kCall,
                     .rate = -0.01,
                     .volatility = 2,
                     .times = EqualTimes(60, 240),
                     .dividends = {{42.01, 1}}};
  call.times.insert(call.times.begin() + 120, 30 + 1 / 365.0);
  EXPECT_NEAR(TrainedOption(call).solution().summary.price.value(), 100, 1e-6);
}

TEST(EdgeCases, SettingsThatCannotBeHonouredAreRefused) {
  const OptionProblem put = FlatOption{}.Problem();
  EXPECT_THAT(PlanTraining(put, {.samples = 10}),
              FailsWith(StatusCode::kInvalidArgument, "samples"));
  EXPECT_THAT(PlanTraining(put, {.tolerance = 1e-12}),
              FailsWith(StatusCode::kInvalidArgument, "tolerance"));
  EXPECT_THAT(PlanTraining(put, {.kernel = KernelShape::kLaplace}),
              FailsWith(StatusCode::kInvalidArgument, "kernel"));
  EXPECT_TRUE(PlanTraining(put, {.tolerance = 1e-3}).ok());
}

TEST(EdgeCases, ALongSweepCanBeCancelled) {
  const TrainingContext context = {.report = [](const Progress&) { return Directive::kCancel; }};
  EXPECT_THAT(Train(FlatOption{.times = EqualTimes(15, 5000)}.Problem(), {}, context),
              FailsWith(StatusCode::kCancelled, ""));
}

TEST(EdgeCases, AnInterruptedVegaIsSolvedAgainAndThenKept) {
  const FlatOption option = {.times = EqualTimes(1, 500)};
  const TrainedOption trained(option);
  Quote quote;
  const auto price = [&] {
    return trained.pricer().Price({}, {&option.spot, 1},
                                  {.price = {&quote.price, 1},
                                   .continuation = {&quote.continuation, 1},
                                   .intrinsic = {&quote.intrinsic, 1},
                                   .exercise = {&quote.exercise, 1},
                                   .vega = {&quote.vega, 1}});
  };
  {
    const auto always = [] { return true; };
    const InterruptionScope scope(always);
    EXPECT_TRUE(absl::IsCancelled(price()));
  }
  const auto setup_seconds = [&] {
    return trained.pricer().Cost({}, {.vega = true}, Effort::kFull).setup_seconds;
  };
  EXPECT_GT(setup_seconds(), 0);
  Must(price());
  EXPECT_EQ(quote.vega, Must(QuoteOnce(option.Problem(), {.vega = true})).vega);
  EXPECT_EQ(setup_seconds(), 0);
}

TEST(EdgeCases, AModelOfAnotherOptionOrADamagedOneIsRefused) {
  const OptionProblem put = FlatOption{}.Problem();
  KernelModel model = Must(Train(put, {})).model;
  EXPECT_FALSE(OpenPricer(FlatOption{.times = {1}}.Problem(), model).ok());
  model.continuation[0].weights.pop_back();
  EXPECT_THAT(OpenPricer(put, model), FailsWith(StatusCode::kInvalidArgument, "weights"));
}

}  // namespace
}  // namespace kerneltd
