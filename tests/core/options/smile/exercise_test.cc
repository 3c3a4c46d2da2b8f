#include <gtest/gtest.h>

#include <cmath>
#include <random>
#include <vector>

#include "tests/support/options/flat_option.h"
#include "tests/support/options/smile_options.h"
#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

// Without the correction in HoldingCurve, gamma is out by half and the boundary by 0.5%.
TEST(SmileExerciseTest, AnAmericanOptionIsRightBesideItsBoundary) {
  for (const FlatOption& flat :
       {FlatOption{}, FlatOption{.right = Right::kCall, .rate = 0.02, .dividend_yield = 0.06}}) {
    const TrainedOption expected(flat.American());
    const TrainedOption option(WithSmile(flat.American(), Heston{0.04, 0, 0.04, 0, 0}));
    const auto boundary = [&](const TrainedOption& trained) {
      const Interval region = Must(trained.pricer().ExerciseRegions())[0].spots.at(0);
      return flat.right == Right::kPut ? region.high : region.low;
    };
    const double edge = boundary(expected);
    EXPECT_NEAR(boundary(option), edge, 5e-4 * edge);
    for (const double distance : {0.003, 0.01, 0.02, 0.05}) {
      const double spot = edge * std::exp(flat.right == Right::kPut ? distance : -distance);
      const Quote got = option.At(spot);
      const Quote want = expected.At(spot);
      SCOPED_TRACE(spot);
      EXPECT_FALSE(got.exercise);
      EXPECT_NEAR(got.price, want.price, 5e-4);
      EXPECT_NEAR(got.delta, want.delta, 5e-4);
      EXPECT_NEAR(got.gamma, want.gamma, 0.03 * want.gamma);
      EXPECT_NEAR(got.theta, want.theta, 0.15);
      EXPECT_NEAR(got.vega, want.vega, 0.1);
      EXPECT_NEAR(got.rho, want.rho, 0.1);
    }
  }
}

// A yield above the rate puts a put's boundary far from the strike, and one below it a call's.
TEST(SmileExerciseTest, AFarBoundaryIsRightAndAgreesWithDecisions) {
  for (const FlatOption& flat :
       {FlatOption{.rate = 0.02, .dividend_yield = 0.04, .times = {0.2}},
        FlatOption{.right = Right::kCall, .rate = 0.04, .dividend_yield = 0.015, .times = {0.2}}}) {
    const TrainedOption expected(flat.American());
    const TrainedOption option(WithSmile(flat.American(), {}, Jumps{1, 0, 0}));
    const Interval want = Must(expected.pricer().ExerciseRegions())[0].spots.at(0);
    const Interval got = Must(option.pricer().ExerciseRegions())[0].spots.at(0);
    const double edge = flat.right == Right::kPut ? want.high : want.low;
    EXPECT_NEAR(flat.right == Right::kPut ? got.high : got.low, edge, 3e-3 * edge);
    for (int step = -20; step <= 20; ++step) {
      const double spot = edge * std::exp(0.01 * step + 0.005);
      const Quote quote = option.At(spot);
      EXPECT_EQ(quote.exercise, got.Contains(spot)) << spot;
      // Rho goes from 0 to 20 over these spots.
      EXPECT_NEAR(quote.rho, expected.At(spot).rho, 0.6) << spot;
    }
  }
}

// With low rates the gain from exercise is less than the sweep's error, and dividends and a curve's
// knots jolt it.
TEST(SmileExerciseTest, DecisionsAgreeWithARegionThatReachesDown) {
  std::mt19937_64 random(3);
  std::vector<double> spots;
  for (int spot = 30; spot < 100; ++spot) spots.push_back(spot);
  for (int trial = 0; trial < 8; ++trial) {
    FlatOption flat = {.times = EqualTimes(0.5, 6)};
    if (trial % 4 >= 2) flat.dividends = {{0.43, 0.01}};
    OptionProblem problem =
        WithSmile(trial % 2 == 0 ? flat.American() : flat.Problem(), RandomHeston(random));
    const double rate = trial < 4 ? 0.05 : 0.002;
    problem.market.rate =
        ForwardCurve(ForwardCurve::Quote::kZeroRate, {{0.2, rate}, {0.5, 2 * rate}});
    const TrainedOption option(problem, {.tolerance = 0.01});
    const RegionAtTime region = Must(option.pricer().ExerciseRegions())[0];
    ASSERT_EQ(region.spots.size(), 1) << trial;
    EXPECT_LT(region.spots[0].low, spots[0]) << trial;
    const std::vector<Quote> quotes = option.At(spots, region.time);
    for (size_t i = 0; i < spots.size(); ++i) {
      EXPECT_EQ(quotes[i].exercise, region.spots[0].Contains(spots[i])) << trial << " " << spots[i];
    }
  }
}

}  // namespace
}  // namespace kerneltd
