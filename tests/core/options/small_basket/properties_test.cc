// What holds for a basket of any size, whichever engine prices it.

#include <gtest/gtest.h>

#include <cmath>
#include <random>
#include <vector>

#include "tests/support/baskets/basket_options.h"
#include "tests/support/options/flat_option.h"

namespace kerneltd {
namespace {

constexpr double kStrike = 100;
constexpr double kInstant = 1e-7;

class BasketPropertiesTest : public testing::TestWithParam<size_t> {
 protected:
  double Uniform(double low, double high) {
    return std::uniform_real_distribution(low, high)(random_);
  }

  // Both kinds are convex in the spots.
  OptionProblem RandomProblem(Right right) {
    OptionProblem problem =
        BasketPut(right == Right::kPut ? Basket::kArithmetic : Basket::kMaximum, GetParam());
    problem.contract.right = right;
    problem.contract.exercise_times = EqualTimes(1, 4);
    problem.market.correlation = EqualCorrelations(GetParam(), Uniform(0, 0.7));
    for (Asset& asset : problem.market.assets) {
      asset.variance = ForwardCurve::FlatVolatility(Uniform(0.15, 0.35));
      asset.dividend_yield = ForwardCurve::FlatRate(Uniform(0, 0.08));
    }
    return problem;
  }

  std::vector<double> RandomRows(size_t rows) {
    std::vector<double> spots(rows * GetParam());
    for (double& spot : spots) spot = Uniform(85, 115);
    return spots;
  }

  static SolverOptions Quick() {
    if (GetParam() <= 4) return {};
    return {.samples = 1 << 14};
  }

 private:
  std::mt19937_64 random_{GetParam()};
};

TEST_P(BasketPropertiesTest, ARowIsTheSameAloneAndInABatch) {
  const BasketOption option(RandomProblem(Right::kPut), Quick());
  const std::vector<double> spots = RandomRows(40);
  const std::vector last(spots.end() - static_cast<int>(GetParam()), spots.end());
  for (const double time : {0.0, 0.3, 0.49}) {
    EXPECT_EQ(option.Rows(spots, time, {.delta = true}).back(),
              option.Rows(last, time, {.delta = true})[0]);
  }
  const WantedGreeks bends = {.gamma = true, .theta = true, .cross_gamma = true};
  EXPECT_EQ(option.Rows(spots, 0.8, bends).back(), option.Rows(last, 0.8, bends)[0]);
}

TEST_P(BasketPropertiesTest, NothingJumpsAsADatePasses) {
  for (const Right right : {Right::kPut, Right::kCall}) {
    const BasketOption option(RandomProblem(right), Quick());
    for (int row = 0; row < 6; ++row) {
      const std::vector<double> spots = RandomRows(1);
      for (const double date : {0.0, 0.25, 0.75}) {
        const BasketQuote on_date = option.At(spots, date);
        EXPECT_NEAR(on_date.continuation, option.At(spots, date + kInstant).price, 2e-5 * kStrike);
        if (date == 0) continue;
        EXPECT_NEAR(on_date.price, option.At(spots, date - kInstant).price,
                    option.summary().error_estimate);
      }
    }
  }
}

TEST_P(BasketPropertiesTest, IsMonotoneConvexAndNeverBelowTheEuropean) {
  for (const Right right : {Right::kPut, Right::kCall}) {
    OptionProblem problem = RandomProblem(right);
    const BasketOption option(problem, Quick());
    problem.contract.exercise_times = {1};
    const BasketOption european(problem, Quick());
    const double error = option.summary().error_estimate;
    for (size_t row = 0; row < 12; ++row) {
      std::vector<double> spots = RandomRows(1);
      const double time = Uniform(0, 1);
      const double price = option.At(spots, time).price;
      EXPECT_GE(price, european.At(spots, time).price - error - european.summary().error_estimate);
      spots[row % spots.size()] += 4;
      const double above = option.At(spots, time).price;
      spots[row % spots.size()] -= 8;
      const double below = option.At(spots, time).price;
      // Most of a model's error is the same at spots so close.
      EXPECT_GE(problem.contract.sign() * (above - below), -error / 10);
      EXPECT_GE(above + below - 2 * price, -error / 10);
    }
  }
}

// Each side of the spread is one asset, cut into parts that move in lockstep.
TEST_P(BasketPropertiesTest, AnExchangeOptionHasMargrabesPriceAndGreeks) {
  const size_t assets = GetParam();
  OptionProblem problem = BasketPut(Basket::kArithmetic, assets);
  problem.contract = {.right = Right::kCall, .strike = 0, .exercise_times = {0.5, 1}};
  for (size_t i = 1; i < assets; ++i) {
    problem.market.assets[i].weight = -1 / static_cast<double>(assets - 1);
    for (size_t j = 1; j < assets; ++j) problem.market.correlation[i * assets + j] = 1;
  }
  problem.market.assets[0].weight = 1;
  const BasketOption option(problem, Quick());
  const BasketQuote quote = option.Rows(
      SpotsOf(problem), 0, {.delta = true, .gamma = true, .vega = true, .cross_gamma = true})[0];
  // The ratio's volatility is 0.2 times the root of 1.6.
  const double share = assets <= 4 ? 1e-3 : 0.03;
  EXPECT_NEAR(quote.price, 10.065681, option.summary().error_estimate);
  EXPECT_NEAR(quote.delta[0] / 0.550328, 1, share);
  EXPECT_NEAR(quote.vega[0] / 25.0303, 1, 3 * share);
  EXPECT_NEAR(quote.gamma[0] / 0.0156439, 1, share);
  EXPECT_NEAR(quote.cross_gamma[1] / quote.gamma[0] / problem.market.assets[1].weight, 1, share);
}

// Of a European option, by the Black-Scholes equation: the sum over pairs of the product of their
// spots, volatilities and cross-gamma, times the years left.
TEST_P(BasketPropertiesTest, TheSensitivityToCorrelationFollowsFromTheCrossGammas) {
  const size_t assets = GetParam();
  OptionProblem problem = BasketPut(Basket::kArithmetic, assets);
  problem.contract.exercise_times = {1};
  const BasketQuote quote =
      BasketOption(problem, Quick())
          .Rows(SpotsOf(problem), 0, {.cross_gamma = true, .correlation = true})[0];
  double expected = 0;
  for (size_t i = 0; i < assets; ++i) {
    for (size_t j = 0; j < i; ++j) expected += 20 * 20 * quote.cross_gamma[i * assets + j];
  }
  EXPECT_NEAR(quote.correlation / expected, 1, assets <= 4 ? 2e-3 : 0.03);
}

INSTANTIATE_TEST_SUITE_P(Assets, BasketPropertiesTest, testing::Values(2, 3, 6, 12),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace kerneltd
