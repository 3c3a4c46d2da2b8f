#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "core/options/risk/quote.h"
#include "tests/core/kernels/each_target.h"
#include "tests/support/options/dense_reference.h"
#include "tests/support/options/flat_option.h"
#include "tests/support/options/quantlib_peer.h"
#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

constexpr Variety kEverything = {.calls = true, .negative_rates = true, .dividends = true};

// Holds the price to the model's own estimate, which must be within 1e-8 of the strike, at spots
// from half the strike to twice it.
void ExpectMatchesReference(const OptionProblem& problem, double time) {
  const double strike = problem.contract.strike;
  std::vector<double> spots;
  for (int step = -50; step <= 50; ++step) spots.push_back(strike * std::exp(0.0137 * step));
  const TrainedOption option(problem);
  const double estimate = option.solution().summary.error_estimate;
  EXPECT_LE(estimate, 1e-8 * strike);
  const std::vector<Quote> quotes = option.At(spots, time);
  const std::vector<ReferenceValue> reference = DenseReference(problem, time, spots);
  for (size_t row = 0; row < spots.size(); ++row) {
    SCOPED_TRACE(testing::Message() << "time " << time << ", spot " << spots[row]);
    const auto [continuation, delta, gamma] = reference[row];
    ASSERT_NEAR(quotes[row].continuation, continuation, estimate);
    if (quotes[row].exercise) continue;
    ASSERT_NEAR(quotes[row].delta, delta, 1e-6);
    ASSERT_NEAR(quotes[row].gamma, gamma, 1e-4 / strike + 1e-5 * std::abs(gamma));
  }
}

// Fang and Oosterlee (2009), table 2.
TEST(Accuracy, FangOosterleePut) {
  const TrainedOption put({.strike = 110, .rate = 0.1, .times = EqualTimes(1, 10)});
  EXPECT_NEAR(put.At(100).price, 10.479520123, 1e-8);
  EXPECT_EQ(put.solution().summary.price, put.At(100).price);
}

TEST(Accuracy, RandomOptionsOnAndBetweenExerciseTimes) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 30; ++trial) {
    SCOPED_TRACE(trial);
    const FlatOption option = RandomOption(random, kEverything);
    const size_t next = random() % option.times.size();
    const double previous = next == 0 ? 0 : option.times[next - 1];
    ExpectMatchesReference(option.Problem(), previous);
    ExpectMatchesReference(option.Problem(), std::lerp(previous, option.times[next], 0.9));
  }
}

TEST(Accuracy, HardOptions) {
  const FlatOption options[] = {
      {.times = EqualTimes(1, 252)},
      {.rate = 1e-6, .times = EqualTimes(1, 50)},
      {.rate = 0, .dividend_yield = -0.03, .volatility = 0.6, .times = EqualTimes(10, 20)},
      // A band of exercise that closes as the expiry recedes.
      {.rate = -0.02, .dividend_yield = -0.035, .times = EqualTimes(15, 45)},
      {.volatility = 3, .times = EqualTimes(15, 15)},
      {.right = Right::kCall, .dividend_yield = 0.03, .volatility = 2, .times = EqualTimes(15, 15)},
      {.right = Right::kCall, .dividend_yield = 1e-5, .times = EqualTimes(5, 20)},
      {.rate = 0.03, .dividend_yield = 0.1, .volatility = 0.003, .times = EqualTimes(10, 10)},
      {.times = {0.5, 0.500001, 1}},
      {.volatility = 1.2,
       .times = EqualTimes(10, 10),
       .dividends = {{0.5, 20}, {2, 30}, {5.5, 120}}},
  };
  for (const FlatOption& option : options) {
    SCOPED_TRACE(&option - options);
    ExpectMatchesReference(option.Problem(), 0);
  }
}

TEST(Accuracy, MinutesBeforeAnExerciseTime) {
  ExpectMatchesReference(FlatOption{}.Problem(), 0.49999);
}

using PanelSums = EachTargetTest;
INSTANTIATE_TEST_SUITE_P(Targets, PanelSums,
                         testing::ValuesIn(hwy::SupportedAndGeneratedTargets()));

// Equal and unequal panels, a dividend, and a gap so short that the panels interpolate.
TEST_P(PanelSums, MatchTheReference) {
  ExpectMatchesReference(FlatOption{}.Problem(), 0);
  const FlatOption call = {.right = Right::kCall,
                           .dividend_yield = 0.04,
                           .times = {0.2, 0.5, 0.500004, 1},
                           .dividends = {{0.7, 3}}};
  ExpectMatchesReference(call.Problem(), 0.1);
}

// Long enough for more panels than one set of scalings serves.
TEST_P(PanelSums, MatchTheReferenceOverManyEqualSteps) {
  const FlatOption call = {
      .right = Right::kCall, .dividend_yield = 0.06, .times = EqualTimes(1, 30)};
  ExpectMatchesReference(call.Problem(), 0);
  ExpectMatchesReference(FlatOption{.times = EqualTimes(1, 400)}.Problem(), 0);
}

// Between events, each is solved only near its own spots.
TEST_P(PanelSums, AHundredSpotsAgreeWithEachAloneToRounding) {
  std::mt19937_64 random(6);
  for (int trial = 0; trial < 40; ++trial) {
    SCOPED_TRACE(trial);
    FlatOption option = RandomOption(random, kEverything);
    // Days next to each other in a long life would make panels that interpolate, and so a table.
    option.times = EqualTimes(option.times.back(), 1 + trial % 12);
    option.dividends.resize(std::min<size_t>(option.dividends.size(), 1));
    for (Dividend& dividend : option.dividends) dividend.time = option.times.front();
    const TrainedOption trained(option);
    const double time = option.times.front() * 0.3 * (trial % 4);
    std::vector<double> spots(100);
    for (double& spot : spots) {
      spot = option.strike * std::exp(std::normal_distribution(0.0, 0.4)(random));
    }
    const std::vector<Quote> batch = trained.At(spots, time);
    for (size_t row = 0; row < spots.size(); ++row) {
      const Quote alone = trained.At(spots[row], time);
      ASSERT_NEAR(batch[row].continuation, alone.continuation, 1e-12 * option.strike);
      ASSERT_NEAR(batch[row].delta, alone.delta, 1e-10);
      ASSERT_NEAR(batch[row].gamma, alone.gamma, 1e-7 / option.strike);
      ASSERT_NEAR(batch[row].vega, alone.vega, 1e-6 * option.strike);
    }
  }
}

TEST(Accuracy, Curves) {
  OptionProblem problem = FlatOption{.times = EqualTimes(2, 8), .dividends = {{0.6, 3}}}.Problem();
  problem.market.rate = {ForwardCurve::Quote::kZeroRate, {{0.2, -0.01}, {0.7, 0.045}, {1.6, 0.04}}};
  problem.market.assets[0].variance = {ForwardCurve::Quote::kVolatility, {{0.2, 0.4}, {1.6, 0.25}}};
  for (const double time : {0.0, 0.3, 0.6, 1.7}) ExpectMatchesReference(problem, time);
}

TEST(Accuracy, OneSpotAloneAgreesWithALargeBatch) {
  const TrainedOption put({.times = EqualTimes(1, 50)});
  std::vector<double> spots;
  for (int step = 0; step < 5000; ++step) spots.push_back(60 + 0.02 * step);
  for (const double time : {0.0, 0.519999, 0.98, 1.0}) {
    const std::vector<Quote> batch = put.At(spots, time);
    for (size_t row = 0; row < spots.size(); row += 97) {
      const Quote alone = put.At(spots[row], time);
      ASSERT_NEAR(batch[row].price, alone.price, 1e-8);
      ASSERT_NEAR(batch[row].delta, alone.delta, 1e-7);
      ASSERT_NEAR(batch[row].gamma, alone.gamma, 1e-6);
      ASSERT_NEAR(batch[row].vega, alone.vega, 1e-3);
    }
  }
}

TEST(Accuracy, ADenseBatchSecondsBeforeAnExerciseTime) {
  const TrainedOption put(FlatOption{});
  const double time = 0.5 - 1e-7;
  std::vector<double> spots;
  for (int step = 0; step < 2000; ++step) spots.push_back(84 + 0.003 * step);
  const std::vector<Quote> batch = put.At(spots, time);
  for (size_t row = 0; row < spots.size(); row += 37) {
    const Quote alone = put.At(spots[row], time);
    ASSERT_NEAR(batch[row].price, alone.price, 1e-8);
    ASSERT_NEAR(batch[row].gamma, alone.gamma, 1e-6);
  }
}

TEST(Accuracy, RandomBatchesAgreeWithSingleSpots) {
  std::mt19937_64 random(5);
  for (int trial = 0; trial < 100; ++trial) {
    SCOPED_TRACE(trial);
    const FlatOption option = RandomOption(random, kEverything);
    const TrainedOption trained(option);
    const double time = option.times.front() * (1 - std::pow(0.03, trial % 4));
    std::vector<double> spots(size_t{50} << (trial % 7));
    for (double& spot : spots) {
      spot = option.strike * std::uniform_real_distribution(0.6, 1.5)(random);
    }
    const std::vector<Quote> batch = trained.At(spots, time);
    for (size_t row = 0; row < spots.size(); row += spots.size() / 50) {
      const Quote alone = trained.At(spots[row], time);
      ASSERT_NEAR(batch[row].continuation, alone.continuation, 2e-10 * option.strike);
      ASSERT_NEAR(batch[row].vega, alone.vega, 1e-5 * option.strike);
      ASSERT_NEAR(batch[row].rho, alone.rho, 1e-5 * option.strike);
    }
  }
}

TEST(Accuracy, TodaysPriceAloneAgreesWithTheWholeModel) {
  std::mt19937_64 random(2);
  for (int trial = 0; trial < 200; ++trial) {
    const FlatOption option = RandomOption(random, kEverything);
    ASSERT_NEAR(Must(QuoteOnce(option.Problem(), {})).price,
                TrainedOption(option).At(option.spot).price, 2e-9 * option.strike)
        << trial;
  }
}

// The tolerance is this grid's own error.
TEST(Accuracy, RandomOptionsAgreeWithQuantLib) {
  std::mt19937_64 random(3);
  for (int trial = 0; trial < 30; ++trial) {
    FlatOption option = RandomOption(random, kEverything);
    // QuantLib's grid in log price cannot reach a spot of zero, where large dividends can leave it.
    for (Dividend& dividend : option.dividends) dividend.amount /= 10;
    // On an ex date QuantLib exercises before the drop, and this contract after it.
    std::erase_if(option.dividends, [&](Dividend dividend) {
      return std::ranges::binary_search(option.times, dividend.time);
    });
    EXPECT_NEAR(TrainedOption(option).At(option.spot).price, QuantLibPrice(option, {400, 1200}),
                2e-5 * option.strike)
        << trial;
  }
}

}  // namespace
}  // namespace kerneltd
