#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <iostream>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "core/options/engines/smile/refined_sweep.h"
#include "core/options/risk/quote.h"
#include "core/support/interruption.h"
#include "tests/support/options/flat_option.h"
#include "tests/support/options/smile_options.h"
#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

constexpr int kFamilies = 4;

// The families are: usual markets, the Feller condition badly violated, a correlation near -1, and
// little diffusion beside jumps.
OptionProblem RandomMarket(std::mt19937_64& random, int family, bool is_american) {
  std::uniform_real_distribution<> uniform;
  FlatOption flat = {.right = uniform(random) < 0.7 ? Right::kPut : Right::kCall,
                     .rate = 0.07 * uniform(random),
                     .dividend_yield = uniform(random) < 0.5 ? 0 : 0.04 * uniform(random),
                     .volatility = 0.02 + 0.04 * uniform(random)};
  const double years = 0.02 * std::pow(100, uniform(random));
  flat.times = EqualTimes(years, static_cast<int>(std::pow(50, uniform(random))));
  if (uniform(random) < 0.25) flat.dividends = {{years * uniform(random), 1}};
  const OptionProblem problem = is_american ? flat.American() : flat.Problem();
  const Jumps jumps = RandomJumps(random);
  if (family == 3) return WithSmile(problem, {}, jumps);
  Heston heston = RandomHeston(random);
  if (family == 1) heston.volatility_of_variance += 1;
  if (family == 2) heston.correlation = -0.93 - 0.07 * uniform(random);
  return WithSmile(problem, heston, uniform(random) < 0.3 ? std::optional(jumps) : std::nullopt);
}

// KTD_SMILE_MARKETS sets how many.
TEST(SmileErrorTest, TheEstimateCoversTheErrorOnRandomMarkets) {
  const char* const wanted = std::getenv("KTD_SMILE_MARKETS");
  const int markets = wanted == nullptr ? 24 : std::stoi(wanted);
  std::vector<double> spots;
  for (int step = -100; step <= 100; ++step) spots.push_back(100 * std::exp(0.005 * step));
  std::vector<double> in_strikes = spots;
  for (double& spot : in_strikes) spot /= 100;
  std::mt19937_64 random(2);
  std::array<int, kFamilies> unconverged = {};
  double worst_share = 0;
  for (int trial = 0; trial < markets; ++trial) {
    OptionProblem problem = RandomMarket(random, trial % kFamilies, trial / kFamilies % 2 == 1);
    const bool has_heston = problem.market.assets[0].heston.has_value();
    const std::vector<double> finer = SweptPrices(
        problem,
        has_heston ? SmileResolution{368, 56, 200, 9.5} : SmileResolution{608, 1, 1000, 9.5},
        in_strikes);
    const TrainedOption option(problem);
    const TrainingSummary& summary = option.solution().summary;
    unconverged[trial % kFamilies] += summary.termination != Termination::kConverged;
    const std::vector<Quote> quotes = option.At(spots);
    double share = 0;
    for (size_t i = 0; i < spots.size(); ++i) {
      share = std::max(share, std::abs(quotes[i].price - 100 * finer[i]) / summary.error_estimate);
    }
    // A chain's row stops refining as soon as its own spot is right.
    for (const size_t i : {70, 100, 120}) {
      problem.market.assets[0].spot = spots[i];
      const Quote once = Must(QuoteOnce(problem, {}));
      share = std::max(share, std::abs(once.price - 100 * finer[i]) / once.error_estimate);
    }
    EXPECT_LE(share, 1) << trial;
    // Even where it misses the tolerance, a usual market's estimate is of use.
    EXPECT_LE(summary.error_estimate, trial % kFamilies == 0 ? 0.01 : 1) << trial;
    worst_share = std::max(worst_share, share);
  }

  std::cout << "worst error over estimate: " << worst_share
            << "; not converged, by family: " << absl::StrJoin(unconverged, " ") << "\n";
}

// Exercise starts to pay at 3.6 strikes.
TEST(SmileErrorTest, ACallFarInTheMoneyIsJudgedByItsSpot) {
  const FlatOption call = {
      .right = Right::kCall, .rate = 0.04, .dividend_yield = 0.011, .times = {0.5}};
  const OptionProblem problem =
      WithSmile(call.American(), Heston{0.032, 3.482, 0.021, 0.856, -0.676});
  const TrainedOption option(problem);
  EXPECT_EQ(option.solution().summary.termination, Termination::kConverged);
  std::vector<double> in_strikes;
  for (int step = 0; step < 180; ++step) in_strikes.push_back(std::exp(0.01 * step));
  const std::vector<double> finer = SweptPrices(problem, {512, 24, 200, 8}, in_strikes);
  for (size_t i = 0; i < finer.size(); ++i) {
    const double spot = 100 * in_strikes[i];
    const double estimate = Must(option.pricer().ErrorAtRows({}, {&spot, 1}, {}));
    EXPECT_DOUBLE_EQ(estimate, 1e-5 * (spot > 200 ? spot : 100));
    EXPECT_NEAR(option.At(spot).price, 100 * finer[i], estimate) << spot;
  }
}

// The put is worthless at this spot.
TEST(SmileErrorTest, TheFinestSweepIsStableWithACorrelationNearMinusOne) {
  const FlatOption put = {.rate = 0.039, .dividend_yield = 0.016, .times = {0.021}};
  const OptionProblem problem = WithSmile(put.American(), Heston{0.044, 0.96, 0.044, 0.23, -0.99});
  EXPECT_NEAR(SweptPrices(problem, SmileResolutions(problem.market.assets[0]).back(), {1.18})[0], 0,
              1e-7);
}

// Exercise pays below 65, which takes a few jumps. A curve that bends may move that anywhere.
TEST(SmileErrorTest, AChainsRowAllowsForExerciseFarFromItsSpot) {
  const FlatOption put = {.spot = 86,
                          .rate = 0.0126,
                          .dividend_yield = 0.0193,
                          .volatility = 0.03,
                          .times = EqualTimes(1.127, 20)};
  OptionProblem problem = WithSmile(put.Problem(), {}, Jumps{1.18, -0.11, 0.05});
  for (const double late_rate : {0.0126, 0.013}) {
    problem.market.rate =
        ForwardCurve(ForwardCurve::Quote::kZeroRate, {{0.5, 0.0126}, {1, late_rate}});
    const Quote row = Must(QuoteOnce(problem, {}));
    EXPECT_NEAR(row.price, 100 * SweptPrices(problem, {608, 1, 0, 9.5}, {0.02, 0.86})[1],
                row.error_estimate);
  }
}

TEST(SmileErrorTest, SaysWhenTheToleranceIsOutOfReach) {
  const OptionProblem problem =
      WithSmile(FlatOption{.volatility = 0}.Problem(), {}, Jumps{1, -0.1, 0.1});
  const TrainedOption option(problem, {.tolerance = 1e-6});
  EXPECT_NE(option.solution().summary.termination, Termination::kConverged);
  EXPECT_GT(option.solution().summary.error_estimate, 1e-6);
  EXPECT_GT(QuoteOnce(problem, {}, 1e-6)->error_estimate, 1e-6);
}

// Every sweep would give half the strike, and so they would agree.
TEST(SmileErrorTest, RefusesASpotThatSpreadsTooFar) {
  const OptionProblem problem =
      WithSmile(FlatOption{.times = {30}}.Problem(), Heston{0.04, 2, 20, 0.5, 0});
  EXPECT_THAT(QuoteOnce(problem, {}).status().message(), testing::HasSubstr("total variance"));
}

TEST(SmileErrorTest, StopsWhenInterrupted) {
  const auto always = [] { return true; };
  const InterruptionScope scope(always);
  EXPECT_TRUE(absl::IsCancelled(
      QuoteOnce(WithSmile(FlatOption{}.American(), Heston{0.04, 2, 0.04, 0.5, -0.7}), {})
          .status()));
}

}  // namespace
}  // namespace kerneltd
