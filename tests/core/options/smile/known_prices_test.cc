#include <gtest/gtest.h>

#include <cmath>
#include <random>
#include <vector>

#include "core/options/calibration/european_smile.h"
#include "core/options/risk/black_formula.h"
#include "tests/support/options/flat_option.h"
#include "tests/support/options/smile_options.h"

namespace kerneltd {
namespace {

// The default tolerance, at a strike of 100.
constexpr double kTolerance = 1e-3;

void ExpectPrices(const OptionProblem& problem, const std::vector<double>& spots,
                  const std::vector<double>& prices) {
  const TrainedOption option(problem);
  EXPECT_EQ(option.solution().summary.termination, Termination::kConverged);
  for (size_t i = 0; i < spots.size(); ++i) {
    EXPECT_NEAR(option.At(spots[i]).price, prices[i], 1e-5 * problem.contract.strike) << spots[i];
  }
}

// BENCHOP's Heston problem, by Lewis's integral.
TEST(SmilePricesTest, MatchesAEuropeanHestonCall) {
  const FlatOption call = {.right = Right::kCall, .rate = 0.03, .times = {1}};
  ExpectPrices(WithSmile(call.Problem(), Heston{0.0225, 2, 0.0225, 0.25, -0.5}), {90, 100, 110},
               {2.302535843, 7.379832496, 14.974005277});
}

// These come from independent finite differences, whose error is about 1e-6 of the strike or less.
TEST(SmilePricesTest, MatchesClarkeAndParrottsAmericanHestonPut) {
  const FlatOption put = {.spot = 10, .strike = 10, .rate = 0.1, .times = {0.25}};
  ExpectPrices(WithSmile(put.American(), Heston{0.0625, 5, 0.16, 0.9, 0.1}), {8, 9, 10, 11, 12},
               {2, 1.107628, 0.520036, 0.213679, 0.082045});
}

TEST(SmilePricesTest, MatchesAnAmericanMertonPutWithRareCrashes) {
  const FlatOption put = {.volatility = 0.15, .times = {0.25}};
  ExpectPrices(WithSmile(put.American(), {}, Jumps{0.1, -0.9, 0.45}), {90, 100, 110},
               {10.00385, 3.24126, 1.41981});
}

TEST(SmilePricesTest, MatchesBatesPuts) {
  const FlatOption monthly = {.dividend_yield = 0.01};
  ExpectPrices(
      WithSmile(monthly.Problem(), Heston{0.04, 1.5, 0.04, 0.6, -0.7}, Jumps{0.5, -0.1, 0.15}),
      {80, 90, 100, 110, 120}, {19.70040, 11.54071, 7.21023, 4.70997, 3.18403});
  const FlatOption put = {.rate = 0.03, .times = {0.5}};
  ExpectPrices(WithSmile(put.American(), Heston{0.04, 2, 0.04, 0.25, -0.5}, Jumps{0.2, -0.5, 0.4}),
               {90, 100, 110}, {11.62002, 6.71434, 4.26163});
}

TEST(SmilePricesTest, MatchesAnAmericanHestonCallWithDividends) {
  const FlatOption call = {.right = Right::kCall,
                           .rate = 0.04,
                           .times = {1},
                           .dividends = {{0.2, 1.5}, {0.45, 1.5}, {0.7, 1.5}, {0.95, 1.5}}};
  ExpectPrices(WithSmile(call.American(), Heston{0.05, 2, 0.04, 0.6, -0.6}),
               {80, 90, 100, 110, 120}, {0.38672, 2.15872, 6.88200, 14.10847, 22.69365});
}

TEST(SmilePricesTest, MatchesAPutThatIsExercisedInABand) {
  const FlatOption put = {.rate = -0.01, .dividend_yield = -0.04, .times = EqualTimes(3, 12)};
  ExpectPrices(WithSmile(put.Problem(), Heston{0.02, 1.5, 0.02, 0.3, -0.4}), {25, 50, 80, 100, 120},
               {75.09064, 49.74780, 19.62043, 6.80706, 2.66672});
}

// The variance is mostly near zero, and the reference is good to 4e-5 of the strike.
TEST(SmilePricesTest, ComesCloseInAnExtremeMarket) {
  const FlatOption put = {.rate = 0.03, .times = EqualTimes(10, 10)};
  const TrainedOption option(WithSmile(put.Problem(), Heston{0.04, 0.5, 0.04, 1, -0.9}));
  EXPECT_NEAR(option.At(80).price, 17.2113, 5e-3);
  EXPECT_NEAR(option.At(100).price, 9.2686, 5e-3);
  EXPECT_LT(option.solution().summary.error_estimate, 0.02);
}

TEST(SmilePricesTest, EuropeansMatchTheFourierIntegral) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 12; ++trial) {
    const double years = 0.05 + 0.2 * trial;
    const FlatOption put = {.rate = 0, .times = {years}};
    const OptionProblem problem = WithSmile(
        put.Problem(), trial % 3 == 0 ? std::nullopt : std::optional(RandomHeston(random)),
        trial % 3 == 1 ? std::nullopt : std::optional(Jumps{0.7, -0.1, 0.15}));
    const TrainedOption option(problem);
    for (const double spot : {100.0, 110.0, 140.0}) {
      const double log_strike = std::log(100 / spot);
      double volatility = 0;
      EuropeanSmile(problem.market.assets[0], years, {&log_strike, 1}, {&volatility, 1});
      EXPECT_NEAR(option.At(spot).price,
                  100 * BlackShare(volatility * std::sqrt(years), -log_strike), kTolerance)
          << trial;
    }
  }
}

// With a yield, the spot at which exercise starts to pay sweeps over prices far from the strike.
TEST(SmilePricesTest, FollowsABoundaryThatGoesFarFromTheStrike) {
  const FlatOption put = {
      .rate = 0.054, .dividend_yield = 0.036, .times = {0.36}, .dividends = {{0.2, 1}}};
  OptionProblem call =
      FlatOption{.right = Right::kCall, .dividend_yield = 0.02, .times = {0.2}}.American();
  call.market.rate = ForwardCurve(ForwardCurve::Quote::kZeroRate, {{0.05, 0.08}, {0.2, 0.025}});
  for (const OptionProblem& problem : {put.American(), call}) {
    const TrainedOption expected(problem);
    const std::vector<double> spots = {4, 10, 20, 40, 200, 300, 350, 400, 600};
    std::vector<double> prices;
    for (const Quote& quote : expected.At(spots)) prices.push_back(quote.price);
    ExpectPrices(WithSmile(problem, {}, Jumps{1, 0, 0}), spots, prices);
  }
}

TEST(SmilePricesTest, ReducesToBlackScholes) {
  for (const Right right : {Right::kPut, Right::kCall}) {
    const FlatOption flat = {
        .right = right, .dividend_yield = 0.01, .dividends = {{0.3, 2}, {0.75, 2}}};
    for (OptionProblem problem : {flat.Problem(), flat.American(), flat.American(0.5)}) {
      problem.market.rate = ForwardCurve(ForwardCurve::Quote::kZeroRate, {{0.4, 0.02}, {1, 0.05}});
      problem.market.assets[0].proportional_dividends = {{0.6, 0.015}};
      const TrainedOption expected(problem);
      for (const OptionProblem& limit : {WithSmile(problem, Heston{0.04, 0, 0.04, 0, -0.5}),
                                         WithSmile(problem, {}, Jumps{1, 0, 0})}) {
        const TrainedOption option(limit);
        for (const double time : {0.0, 0.5, 0.99}) {
          for (const double spot : {3.0, 60.0, 100.0, 105.0, 300.0}) {
            SCOPED_TRACE(testing::Message()
                         << "call " << (right == Right::kCall) << ", from "
                         << problem.contract.american_from.value_or(-1) << ", heston "
                         << limit.market.assets[0].heston.has_value() << ", " << spot << " at "
                         << time);
            const Quote got = option.At(spot, time);
            const Quote want = expected.At(spot, time);
            EXPECT_NEAR(got.price, want.price, kTolerance);
            if (spot < 100) continue;
            EXPECT_NEAR(got.delta, want.delta, 5e-4);
            EXPECT_NEAR(got.gamma, want.gamma, 2e-4 + 0.01 * want.gamma);
            EXPECT_NEAR(got.theta, want.theta, 0.03 + 0.01 * std::abs(want.theta));
            EXPECT_NEAR(got.vega, want.vega, 0.05);
            EXPECT_NEAR(got.rho, want.rho, 0.1);
          }
        }
      }
    }
  }
}

}  // namespace
}  // namespace kerneltd
