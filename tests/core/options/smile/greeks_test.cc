#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <random>
#include <vector>

#include "core/options/calibration/european_smile.h"
#include "core/options/engines/smile/smile_views.h"
#include "core/options/risk/black_formula.h"
#include "core/options/risk/quote.h"
#include "tests/support/options/flat_option.h"
#include "tests/support/options/smile_options.h"
#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

constexpr WantedGreeks kAllGreeks = {true, true, true, true, true};

// Of a European option, by Lewis's integral.
double FourierPrice(const OptionProblem& problem, double spot, double years) {
  const LognormalStep step = problem.market.Step(0, 0, years);
  const double forward = spot * std::exp(step.interest - step.payout);
  const double log_strike = std::log(problem.contract.strike / forward);
  double volatility = 0;
  EuropeanSmile(problem.market.assets[0], years, {&log_strike, 1}, {&volatility, 1});
  return std::exp(-step.interest) *
         (problem.contract.Payoff(forward) +
          std::min(forward, problem.contract.strike) *
              BlackShare(volatility * std::sqrt(years), std::abs(log_strike)));
}

// By central differences.
Quote FourierQuote(const OptionProblem& problem, double spot) {
  constexpr double kShift = 2e-4;
  const double years = problem.contract.expiry();
  const auto slope = [](auto price) { return (price(kShift) - price(-kShift)) / (2 * kShift); };
  const auto at_spot = [&](double shift) {
    return FourierPrice(problem, spot * (1 + shift), years);
  };
  const auto at_time = [&](double shift) { return FourierPrice(problem, spot, years - shift); };
  const auto at_volatility = [&](double shift) {
    OptionProblem shifted = problem;
    shifted.market.assets[0].ShiftVolatility(shift);
    return FourierPrice(shifted, spot, years);
  };
  const auto at_rate = [&](double shift) {
    OptionProblem shifted = problem;
    shifted.market.rate = problem.market.rate.Shifted(shift);
    return FourierPrice(shifted, spot, years);
  };
  return {
      .price = at_spot(0),
      .delta = slope(at_spot) / spot,
      .gamma = (at_spot(kShift) - 2 * at_spot(0) + at_spot(-kShift)) / std::pow(kShift * spot, 2),
      .theta = slope(at_time),
      .vega = slope(at_volatility),
      .rho = slope(at_rate)};
}

// From a stored model and as chain rows. Each Greek is judged against its largest size.
void ExpectFourierGreeks(OptionProblem problem) {
  const double variance = TodaysVariance(problem);
  const double move = TypicalMove(problem, {.variances = {variance, variance}});
  std::vector<double> spots;
  std::vector<Quote> wanted;
  for (int step = -8; step <= 8; ++step) {
    spots.push_back(100 * std::exp(0.25 * step * move));
    wanted.push_back(FourierQuote(problem, spots.back()));
  }
  const TrainedOption trained(problem);
  EXPECT_EQ(trained.solution().summary.termination, Termination::kConverged);
  for (size_t i = 0; i < spots.size(); ++i) {
    SCOPED_TRACE(spots[i]);
    problem.market.assets[0].spot = spots[i];
    for (const Quote& got : {trained.At(spots[i]), Must(QuoteOnce(problem, kAllGreeks))}) {
      const auto miss = [&](double Quote::* greek) {
        double size = 0;
        for (const Quote& quote : wanted) size = std::max(size, std::abs(quote.*greek));
        return std::abs(got.*greek - wanted[i].*greek) / size;
      };
      EXPECT_NEAR(got.price, wanted[i].price, 1e-3);
      EXPECT_LT(miss(&Quote::delta), 5e-4);
      EXPECT_LT(miss(&Quote::gamma), 1e-2);
      EXPECT_LT(miss(&Quote::theta), 3e-3);
      EXPECT_LT(miss(&Quote::vega), 2e-3);
      EXPECT_LT(miss(&Quote::rho), 5e-4);
    }
  }
}

TEST(SmileGreeksTest, GammaDoesNotRipple) {
  const FlatOption put = {.rate = 0.056, .dividend_yield = 0.015, .times = {0.25}};
  const OptionProblem problem = WithSmile(put.Problem(), Heston{0.066, 0.564, 0.012, 0.445, 0.385});
  EXPECT_NEAR(TrainedOption(problem).At(100).gamma, 0.03468, 5e-5);
  ExpectFourierGreeks(problem);
}

TEST(SmileGreeksTest, EuropeansMatchTheFourierIntegralOnRandomMarkets) {
  std::mt19937_64 random(4);
  std::uniform_real_distribution<> uniform;
  for (int trial = 0; trial < 60; ++trial) {
    SCOPED_TRACE(trial);
    const FlatOption flat = {.right = trial % 2 == 0 ? Right::kPut : Right::kCall,
                             .rate = 0.07 * uniform(random),
                             .dividend_yield = 0.04 * uniform(random),
                             .volatility = 0.1 + 0.2 * uniform(random),
                             .times = {0.05 * std::pow(40, uniform(random))}};
    Heston heston = RandomHeston(random);
    if (trial % 5 == 0) heston.correlation *= -0.5;
    const Jumps jumps = RandomJumps(random);
    ExpectFourierGreeks(WithSmile(flat.Problem(),
                                  trial % 3 == 0 ? std::nullopt : std::optional(heston),
                                  trial % 3 == 1 ? std::nullopt : std::optional(jumps)));
  }
}

// The price settles, but the density has a spike that no sweep resolves.
TEST(SmileGreeksTest, GreeksThatDoNotSettleAreNotConverged) {
  const OptionProblem problem =
      WithSmile(FlatOption{.times = {0.3}}.Problem(), Heston{0.01, 1, 0.03, 1, -1});
  EXPECT_DOUBLE_EQ(Must(QuoteOnce(problem, {}, 0.01)).error_estimate, 0.01);
  EXPECT_GT(Must(QuoteOnce(problem, kAllGreeks, 0.01)).error_estimate, 0.01);
  EXPECT_NE(TrainedOption(problem, {.tolerance = 0.01}).solution().summary.termination,
            Termination::kConverged);
}

// Jumps put the boundary near 141, over five typical moves from the strike. The values are those of
// a sweep on 2,048 nodes.
TEST(SmileGreeksTest, AreRightBesideABoundaryFarFromTheStrike) {
  const FlatOption call = {.right = Right::kCall,
                           .spot = 140,
                           .rate = 0.003,
                           .dividend_yield = 0.019,
                           .volatility = 0.193,
                           .times = {0.1},
                           .dividends = {{0.04, 1.5}}};
  const OptionProblem problem = WithSmile(call.American(), {}, Jumps{1.292, -0.17, 0.161});
  for (const double tolerance : {1e-3, 1e-4}) {
    for (const Quote& quote : {TrainedOption(problem, {.tolerance = tolerance}).At(140),
                               Must(QuoteOnce(problem, kAllGreeks, tolerance))}) {
      EXPECT_NEAR(quote.price, 40.000486, tolerance);
      EXPECT_NEAR(quote.delta, 0.99888, 2e-4);
      EXPECT_NEAR(quote.rho, 0.62, 0.05);
      EXPECT_NEAR(quote.theta, -0.094, 0.07);
    }
  }
}

}  // namespace
}  // namespace kerneltd
