#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <variant>
#include <vector>

#include "core/options/option_training.h"
#include "core/options/risk/quote.h"
#include "core/support/interruption.h"
#include "tests/support/options/flat_option.h"
#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

using absl::StatusCode;

TEST(AmericanEdgeCases, AtTheExpiryItIsThePayoff) {
  for (const double expiry : {0.0, 1.0}) {
    const TrainedOption put(FlatOption{.times = {expiry}}.American());
    EXPECT_EQ(put.At(90, expiry).price, 10);
    EXPECT_TRUE(put.At(90, expiry).exercise);
    EXPECT_EQ(put.At(110, expiry).price, 0);
    EXPECT_EQ(put.At(110, expiry).vega, 0);
  }
}

TEST(AmericanEdgeCases, ItIsNotExercisedBeforeItVests) {
  const TrainedOption put(FlatOption{.times = {1}}.American(0.5));
  EXPECT_FALSE(put.At(50, 0.49).exercise);
  EXPECT_LT(put.At(50, 0.49).price, 50);
  EXPECT_TRUE(put.At(50, 0.5).exercise);
  EXPECT_NEAR(Must(QuoteOnce(FlatOption{.times = {1}}.American(1), {})).price,
              Must(QuoteOnce(FlatOption{.times = {1}}.Problem(), {})).price, 1e-6);
}

TEST(AmericanEdgeCases, ACallIsExercisedInTheInstantBeforeADividend) {
  const TrainedOption call(
      FlatOption{.right = Right::kCall, .times = {1}, .dividends = {{0.505, 5}}}.American());
  for (const auto& [time, spots] : Must(call.pricer().ExerciseRegions())) {
    const bool is_just_before = time < 0.505 && time > 0.505 - 1e-7;
    ASSERT_EQ(spots.size(), is_just_before || time == 1 ? 1 : 0) << time;
    if (!is_just_before) continue;
    EXPECT_EQ(spots[0].high, kInfinity);
    EXPECT_NEAR(call.At(spots[0].low - 5, 0.505).price, spots[0].low - 100, 1e-6);
  }
}

TEST(AmericanEdgeCases, ADividendAtTheExpiryIsTakenByAPutAndEscapedByACall) {
  FlatOption call = {.right = Right::kCall, .times = {1}, .dividends = {{1, 5}}};
  EXPECT_NEAR(Must(QuoteOnce(call.American(), {})).price,
              Must(QuoteOnce(FlatOption{.right = Right::kCall, .times = {1}}.Problem(), {})).price,
              1e-5);
  const FlatOption put = {.rate = 0.01, .times = {1}, .dividends = {{1, 5}}};
  EXPECT_NEAR(Must(QuoteOnce(put.American(), {})).price, Must(QuoteOnce(put.Problem(), {})).price,
              1e-5);
}

TEST(AmericanEdgeCases, ADividendAtTheExpiryMeetsTheTolerance) {
  for (const auto kind : {&Asset::dividends, &Asset::proportional_dividends}) {
    const auto quote = [&](double ex_time) {
      OptionProblem problem = FlatOption{.volatility = 0.25, .times = {1}}.American();
      problem.market.assets[0].*kind = {{ex_time, kind == &Asset::dividends ? 1 : 0.01}};
      return Must(QuoteOnce(problem, {}));
    };
    EXPECT_DOUBLE_EQ(quote(1).error_estimate, 1e-5);
    EXPECT_NEAR(quote(1).price, quote(1 - 1e-8).price, 1e-5);
  }
}

TEST(AmericanEdgeCases, FarSpotsHaveSoundAnswers) {
  for (const Right right : {Right::kPut, Right::kCall}) {
    const FlatOption option = {
        .right = right, .dividend_yield = 0.02, .times = {2}, .dividends = {{0.5, 3}}};
    const TrainedOption trained(option.American());
    for (const double spot : {1e-300, 1e-30, 1e-3, 1e6, 1e30, 1e100}) {
      const Quote quote = trained.At(spot, 0.2);
      EXPECT_GE(quote.price, quote.intrinsic) << spot;
      EXPECT_LE(quote.price, right == Right::kCall ? spot : spot > 1e5 ? 1e-9 : 100) << spot;
      EXPECT_TRUE(std::isfinite(quote.delta + quote.gamma + quote.theta + quote.vega + quote.rho))
          << spot;
    }
  }
}

TEST(AmericanEdgeCases, EveryCornerOfTheLimitsHasASoundPrice) {
  for (const Right right : {Right::kPut, Right::kCall}) {
    for (const double volatility : {0.0, 1e-8, 0.3, 4.99}) {
      for (const double expiry : {2e-9, 1e-5, 30.0, 100.0}) {
        for (const auto& [rate, yield] :
             {std::pair(0.0, 0.0), {0.99, 0.0}, {0.05, 0.99}, {-0.05, -0.1}}) {
          for (const double dividend : {0.0, 1e-6, 1.0, 500.0}) {
            FlatOption option = {right, 100, 100, rate, yield, volatility, {expiry}};
            if (dividend > 0) option.dividends = {{0.6 * expiry, dividend}};
            SCOPED_TRACE(testing::Message() << (right == Right::kPut) << " " << volatility << " "
                                            << expiry << " " << rate << " " << dividend);
            const Quote american = Must(QuoteOnce(option.American(), {}));
            const Quote european = Must(QuoteOnce(option.Problem(), {}));
            const double margin = american.error_estimate + european.error_estimate;
            EXPECT_GE(american.price, european.price * (1 - 1e-9) - margin);
            EXPECT_LE(american.price,
                      100 * std::exp(std::max({0.0, -rate, -yield}) * expiry) + margin);
          }
        }
      }
    }
  }
}

// Each forward differs a little from the last, so the price is that of the flat market to second
// order.
TEST(AmericanEdgeCases, ADailyCurveMeetsTheTolerance) {
  for (const Right right : {Right::kPut, Right::kCall}) {
    OptionProblem problem =
        FlatOption{.right = right, .dividend_yield = 0.04, .times = {1}}.American();
    const double flat = Must(QuoteOnce(problem, {})).price;
    std::vector<CurvePoint> points;
    for (int day = 1; day <= 364; ++day)
      points.push_back({day / 364.0, 0.05 + 1e-7 * (day % 2) / day});
    problem.market.rate = {ForwardCurve::Quote::kZeroRate, points};
    const Quote daily = Must(QuoteOnce(problem, {}));
    EXPECT_DOUBLE_EQ(daily.error_estimate, 1e-5);
    EXPECT_NEAR(daily.price, flat, 1e-5);
  }
}

// No volatility on some days only: the sweep cannot follow the edge there.
TEST(AmericanEdgeCases, WhatIsOutOfReachReportsItsLargerError) {
  OptionProblem problem = FlatOption{.times = {1}}.American();
  const auto with_pause = [&](double variance) {
    problem.market.assets[0].variance = {
        ForwardCurve::Quote::kVolatility,
        {{0.5, 0.2}, {0.51, std::sqrt((0.02 + variance) / 0.51)}, {1, 0.2}}};
    return problem;
  };
  const TrainedOption paused(with_pause(0));
  const TrainingSummary& summary = paused.solution().summary;
  EXPECT_EQ(summary.termination, Termination::kSamplesUsed);
  EXPECT_THAT(summary.error_estimate, testing::AllOf(testing::Gt(1e-5), testing::Lt(0.02)));
  const Quote nearly = Must(QuoteOnce(with_pause(1e-7), {.vega = true}));
  EXPECT_NEAR(paused.At(100).price, nearly.price, summary.error_estimate);
  EXPECT_NEAR(paused.At(100).vega, nearly.vega, 0.1);
  // After the pause the sweep serves again.
  EXPECT_DOUBLE_EQ(Must(paused.pricer().ErrorAt({.time = 0.6})), 1e-5);
  const auto always = [] { return true; };
  const InterruptionScope scope(always);
  EXPECT_TRUE(absl::IsCancelled(paused.pricer().ErrorAt({.time = 0.1}).status()));
}

TEST(AmericanEdgeCases, ABasketOrASamplingMethodNamesExerciseCount) {
  OptionProblem problem = FlatOption{}.American();
  const auto names_it = FailsWith(StatusCode::kInvalidArgument, "exercise_count");
  EXPECT_THAT(PlanTraining(problem, {.method = Method::kOnlineTd}), names_it);
  EXPECT_THAT(PlanTraining(problem, {.samples = 1000}), names_it);
  EXPECT_THAT(PlanTraining(problem, {.tolerance = 1e-7}),
              FailsWith(StatusCode::kInvalidArgument, "solver.tolerance"));
  problem.market.assets.push_back(problem.market.assets[0]);
  EXPECT_THAT(PlanTraining(problem, {}), names_it);
}

TEST(AmericanEdgeCases, ADamagedModelOrOneOfAnotherStyleIsRefused) {
  const FlatOption option = {.times = {1}, .dividends = {{0.5, 1}}};
  const OptionProblem american = option.American();
  const OptionProblem european = option.Problem();
  const KernelModel model = Must(Train(american, {})).model;
  EXPECT_FALSE(OpenPricer(european, model).ok());
  EXPECT_FALSE(OpenPricer(american, Must(Train(european, {})).model).ok());
  const auto opens_after = [&](auto damage) {
    KernelModel damaged = model;
    damage(damaged, std::get<GapCentres>(damaged.continuation[0].centres));
    return OpenPricer(american, damaged).ok();
  };
  EXPECT_TRUE(opens_after([](KernelModel&, GapCentres&) {}));
  EXPECT_FALSE(
      opens_after([](KernelModel& own, GapCentres&) { own.continuation[0].weights.pop_back(); }));
  EXPECT_FALSE(opens_after([](KernelModel& own, GapCentres&) { own.tolerance = 0; }));
  EXPECT_FALSE(opens_after([](KernelModel&, GapCentres& gaps) { gaps.time = 2; }));
  EXPECT_FALSE(opens_after([](KernelModel&, GapCentres& gaps) { gaps.variances[0] = -1; }));
  EXPECT_FALSE(opens_after([](KernelModel&, GapCentres& gaps) { gaps.edges.resize(4); }));
}

// A share of the spot is a yield that is paid at once, and nothing else tells them apart on the
// dates.
TEST(Payouts, AProportionalDividendIsAStepInTheYieldCurve) {
  for (const Right right : {Right::kPut, Right::kCall}) {
    OptionProblem lump = FlatOption{.right = right, .times = {0.5, 1}}.Problem();
    OptionProblem spread = lump;
    lump.market.assets[0].proportional_dividends = {{0.75, 0.04}};
    spread.market.assets[0].dividend_yield = {ForwardCurve::Quote::kZeroRate,
                                              {{0.5, 0}, {1, -std::log(0.96)}}};
    const double price = Must(QuoteOnce(spread, {})).price;
    EXPECT_NEAR(Must(QuoteOnce(lump, {})).price, price, 1e-6);
    const TrainedOption trained(lump);
    EXPECT_NEAR(trained.At(100, 0.75 - 1e-8).price, trained.At(96, 0.75).price, 1e-6);
    for (const OptionProblem& problem : {lump, spread}) {
      const TrainingSummary sampled =
          Must(Train(problem, {.method = Method::kLeastSquaresTd})).summary;
      EXPECT_NEAR(*sampled.price, price, sampled.error_estimate + 1e-3);
    }
  }
}

}  // namespace
}  // namespace kerneltd
