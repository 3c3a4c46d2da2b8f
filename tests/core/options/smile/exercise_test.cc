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
