// Baskets that are never exercised early, against the European's value along plain paths.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "core/kernels/moments/normal_maximum.h"
#include "core/linalg/column_math.h"
#include "core/options/engines/sampled/market_step.h"
#include "core/options/engines/sampled/sampled_option.h"
#include "core/sampling/sobol_points.h"
#include "core/support/mean.h"
#include "core/support/normal.h"
#include "tests/support/baskets/basket_options.h"
#include "tests/support/options/flat_option.h"

namespace kerneltd {
namespace {

// With no interest and no negative yield, waiting never costs a put anything.
OptionProblem PatientPut(Basket basket, size_t assets) {
  OptionProblem problem = BasketPut(basket, assets);
  problem.contract.exercise_times = EqualTimes(1, 4);
  problem.market.rate = ForwardCurve::FlatRate(0);
  problem.market.correlation = EqualCorrelations(assets, 0.4);
  for (size_t i = 0; i < assets; ++i) {
    Asset& asset = problem.market.assets[i];
    asset.variance = ForwardCurve::FlatVolatility(0.45 - 0.3 * i / (assets - 1.0));
    asset.dividend_yield = ForwardCurve::FlatRate(0.01 * (5 * i % 7));
    asset.weight *= 0.92 + 0.04 * (3 * i % 5);
  }
  return problem;
}

// Of a put on a minimum or on an arithmetic basket.
class European {
 public:
  European(const OptionProblem& problem, double time) : problem_(problem) {
    Columns normals;
    SobolPoints(problem.market.assets.size(), RandomStream(5)).Normals(0, 1 << 15, normals);
    MarketStep::Between(problem, time, problem.contract.expiry())
        .Move(Columns(normals.count(), normals.rows()), normals, growths_);
    ExpEach(growths_.all(), growths_.all());
  }

  double At(const std::vector<double>& spots) const {
    const bool minimum = problem_.contract.basket == Basket::kMinimum;
    std::vector<double> levels(growths_.rows(), minimum ? kInfinity : 0);
    for (size_t i = 0; i < spots.size(); ++i) {
      const double* growth = growths_[i].data();
      const double start = spots[i] * problem_.market.assets[i].weight;
      for (double& level : levels) {
        const double end = start * *growth++;
        level = minimum ? std::min(level, end) : level + end;
      }
    }
    double sum = 0;
    for (const double level : levels) sum += problem_.contract.Payoff(level);
    return sum / static_cast<double>(levels.size());
  }

 private:
  const OptionProblem& problem_;
  Columns growths_;
};

TEST(NormalMaximumTest, IsExactForTwoAndCloseForTen) {
  Columns moments;
  NormalMaximum(Columns(2, 1), {1, 0.5, 0.5, 1}, moments);
  EXPECT_NEAR(moments[0][0], kNormalPeak, 1e-7);
  EXPECT_NEAR(moments[1][0], std::sqrt(1 - kNormalPeak * kNormalPeak), 1e-7);
  // The expected largest of ten independent draws is 1.53875.
  NormalMaximum(Columns(10, 1), EqualCorrelations(10, 0), moments);
  EXPECT_NEAR(moments[0][0], 1.53875, 0.005);
}

TEST(UnlikeAssetsTest, AMinimumOfManyIsCloseOnLaterDatesAndInCorners) {
  constexpr size_t kAssets = 10;
  const SampledOption put(PatientPut(Basket::kMinimum, kAssets), {.samples = 1 << 18});
  std::mt19937_64 random(1);
  std::vector<double> near_errors;
  std::vector<double> corner_errors;
  for (const int date : {1, 3}) {
    const European european(put.problem(), date / 4.0);
    const auto error = [&](const std::vector<double>& spots) {
      return std::abs(put.At(spots, date / 4.0).price / european.At(spots) - 1);
    };
    for (size_t loner = 0; loner < kAssets; ++loner) {
      std::vector<double> near;
      std::vector<double> corner;
      for (size_t i = 0; i < kAssets; ++i) {
        near.push_back(std::uniform_real_distribution(90.0, 110.0)(random));
        const Interval side = put.model().regions[date][i];
        corner.push_back(std::exp(i == loner ? side.low : side.high));
      }
      near_errors.push_back(error(near));
      corner_errors.push_back(error(corner));
    }
  }
  EXPECT_LT(Mean(near_errors), 0.0012);
  EXPECT_LT(Mean(corner_errors), 0.0012);
  EXPECT_LT(std::ranges::max(corner_errors), 0.007);
}

TEST(UnlikeAssetsTest, GammaAndThetaHoldOnADateAndJustBeforeIt) {
  for (const Basket basket : {Basket::kArithmetic, Basket::kMinimum}) {
    const SampledOption put(PatientPut(basket, 4), {.samples = 1 << 16});
    const European european(put.problem(), 0.5);
    const European sooner(put.problem(), 0.48);
    const European later(put.problem(), 0.52);
    for (const double spot : {92.0, 100.0, 108.0}) {
      const std::vector<double> spots = {spot, 103, spot, 98};
      const double gamma = (european.At({spot + 6, 103, spot, 98}) - 2 * european.At(spots) +
                            european.At({spot - 6, 103, spot, 98})) /
                           36;
      const double theta = (later.At(spots) - sooner.At(spots)) / 0.04;
      for (const BasketQuote& quote :
           {put.WithGreeks(spots, 0.5), put.WithGreeks(spots, 0.498),
            put.WithGreeks(spots, 0.49999), put.Approximately(spots, 0.498)}) {
        EXPECT_NEAR(quote.gamma[0] / gamma, 1, 0.04) << spot;
        EXPECT_NEAR(quote.theta / theta, 1, 0.02) << spot;
      }
    }
  }
}

// It bends over a twentieth of the region.
TEST(UnlikeAssetsTest, APutOfOneWeekIsCloseByDefault) {
  OptionProblem problem = PatientPut(Basket::kArithmetic, 2);
  problem.contract.exercise_times = EqualTimes(0.02, 5);
  const SampledOption put(problem);
  EXPECT_LT(put.summary().error_estimate, 0.02);
  const European european(problem, 0.008);
  for (const double spot : {97.0, 100.0, 103.0, 106.0}) {
    const std::vector<double> spots = {spot, 103};
    EXPECT_NEAR(put.At(spots, 0.008).continuation, european.At(spots), 0.002);
  }
}

// The put is worth most on its first date, where a proxy of the expiry would only mislead.
TEST(UnlikeAssetsTest, APutWhoseDriftOutrunsItsNoiseHasNoProxy) {
  OptionProblem problem = BasketPut(Basket::kArithmetic, 3);
  for (Asset& asset : problem.market.assets) asset.variance = ForwardCurve::FlatVolatility(0.01);
  EXPECT_LT(SampledOption(problem).summary().error_estimate, 0.005);
}

// Here exercise matters, and a dividend falls on the date. Like assets in lockstep are one asset.
TEST(UnlikeAssetsTest, ThetaHoldsJustBeforeADividendAndAChangeOfVolatility) {
  OptionProblem single = FlatOption{.times = EqualTimes(1, 4), .dividends = {{0.5, 3}}}.Problem();
  single.market.assets[0].variance = {ForwardCurve::Quote::kVolatility, {{0.5, 0.3}, {1, 0.25}}};
  OptionProblem pair = single;
  pair.market.assets[0].weight = 0.5;
  pair.market.assets.push_back(pair.market.assets[0]);
  pair.market.correlation = EqualCorrelations(2, 1);
  const SampledOption basket(pair, {.samples = 1 << 16});
  const TrainedOption exact(single);
  for (const double spot : {88.0, 93.0, 96.0, 100.0, 110.0}) {
    const double theta = exact.At(spot, 0.4995).theta;
    EXPECT_NEAR(basket.WithGreeks({spot, spot}, 0.4995).theta, theta, 0.1 + 0.02 * std::abs(theta))
        << spot;
  }
}

// With no yield and next to no strike, a max-call is one asset and Margrabe's option to exchange
// it.
TEST(UnlikeAssetsTest, TheIntervalOfAVolatileCallHoldsItsPrice) {
  OptionProblem problem = BasketPut(Basket::kMaximum, 2);
  problem.contract.right = Right::kCall;
  problem.contract.strike = 1e-3;
  problem.contract.exercise_times = EqualTimes(1, 4);
  problem.market.correlation = EqualCorrelations(2, 0.5);
  for (Asset& asset : problem.market.assets) {
    asset.spot = 100;
    asset.dividend_yield = ForwardCurve::FlatRate(0);
    asset.variance = ForwardCurve::FlatVolatility(3);
  }
  const double exact = 100 * (1 + std::erf(1.5 / std::sqrt(2.0)));
  int held = 0;
  for (uint64_t seed = 1; seed <= 10; ++seed) {
    SolverOptions options = {.samples = 1 << 16};
    options.seed = seed;
    const TrainingSummary summary = SampledOption(problem, options).summary();
    EXPECT_NEAR(*summary.price / exact, 1, 0.03) << seed;
    held += summary.price_interval->Contains(exact) ? 1 : 0;
  }
  EXPECT_GE(held, 9);

  problem.contract.exercise_times = {2};
  EXPECT_TRUE(absl::IsInvalidArgument(PlanSampledTraining(problem, {}).status()));
}

}  // namespace
}  // namespace kerneltd
