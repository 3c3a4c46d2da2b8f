// The two measured parts of the error in a recorded problem, and periodic variables.

#include <cmath>
#include <functional>
#include <numbers>
#include <optional>
#include <vector>

#include "core/recorded/period_check.h"
#include "tests/core/recorded/drawn_records.h"
#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

// One vehicle's log. It costs 0.0005 a mile driven so far and 10 to replace, and is always replaced
// by 386 miles, though it pays to keep it until about 460.
RecordedProblem RecordFleet(uint64_t seed) {
  double miles = 0;
  const auto drive = [&](Draws& draws) {
    const double before = miles;
    const uint32_t replaces = miles > 380 || (miles > 140 && draws.Uniform() < 0.022);
    miles = (replaces == 1 ? 0 : miles) + draws.Uniform(1, 6);
    return DrawnRow{{before}, {miles}, replaces == 1 ? -10 : -0.0005 * before, replaces};
  };
  return Draw(1440, 0.99, 2, drive, seed);
}

TEST(RecordedErrorTest, FollowsTheBestPolicyPastTheEndOfALog) {
  for (uint64_t seed = 0; seed < 6; ++seed) {
    const TrainedModel trained = Must(TrainModel(RecordFleet(seed)));
    const double estimate = trained.summary.error_estimate;
    EXPECT_THAT(trained.Values({5, 100, 300}),
                testing::Pointwise(testing::DoubleNear(2 * estimate), {-12.77, -16.01, -21.11}));
    EXPECT_LT(estimate, 0.03 * 16);
    EXPECT_GT(trained.summary.extrapolation_error.value(), 0.01);
  }
}

// Pooled rows hold the cost level past the last row, so that the vehicle is never replaced.
TEST(RecordedErrorTest, CountsWhatALearnerMissesBeyondTheRows) {
  const TrainedModel trained = Must(TrainModel(RecordFleet(0), {.kernel = KernelShape::kLaplace}));
  EXPECT_NEAR(trained.Values({100})[0], -16.01, trained.summary.error_estimate);
  EXPECT_GT(trained.summary.extrapolation_error, trained.summary.sampling_error);
}

TEST(RecordedErrorTest, IsOfTheSizeOfTheErrorOnGasStorage) {
  double squared_errors = 0;
  double squared_estimates = 0;
  for (uint64_t seed = 0; seed < 6; ++seed) {
    const TrainedModel trained = Learn(20'000, 0.99, 3, std::bind_front(GasStorage, 0), seed);
    for (const auto& [price, stock, value] : kGasValues) {
      squared_errors += std::pow(trained.Values({price, stock})[0] - value, 2);
      squared_estimates += std::pow(trained.summary.error_estimate, 2);
    }
  }
  EXPECT_THAT(std::sqrt(squared_estimates / squared_errors),
              testing::AllOf(testing::Gt(1), testing::Lt(5)));
}

// Every row pays a standard normal draw, so the level of the values errs by 10 / sqrt(rows).
TEST(RecordedErrorTest, SamplingErrorFallsWithTheRowsUnderEveryLearner) {
  const auto draw = [](Draws& draws) {
    return DrawnRow{{draws.Uniform()}, {draws.Uniform()}, draws.Normal()};
  };
  for (const Method method : {Method::kKbrl, Method::kLeastSquaresTd}) {
    for (const size_t rows : {2'500, 90'000}) {
      const TrainingSummary summary =
          Must(TrainModel(Draw(rows, 0.9, 0, draw), {.method = method})).summary;
      EXPECT_THAT(summary.sampling_error.value() * std::sqrt(rows) / 10,
                  testing::AllOf(testing::Gt(0.6), testing::Lt(3.5)));
      EXPECT_LT(summary.extrapolation_error.value(), summary.sampling_error.value() / 10);
    }
  }
}

// The angle turns by 1 with noise, and pays its cosine. The log does not wrap the next angle.
TEST(RecordedErrorTest, APeriodicVariableHasNoSeam) {
  constexpr double kPi = std::numbers::pi;
  RecordedProblem problem = Draw(4000, 0.95, 2, [](Draws& draws) {
    const double angle = draws.Uniform(-kPi, kPi);
    const uint32_t action = draws.Below(2);
    return DrawnRow{{angle}, {angle + 1 + 0.1 * draws.Normal()}, std::cos(angle) - action, action};
  });
  problem.periods = {Interval{-kPi, kPi}};
  const TrainedModel trained = Must(TrainModel(problem));
  for (const double angle : {-kPi, -1.0, 2.2, 3.1, kPi, 20.0}) {
    double value = 0;
    for (int step = 0; step < 400; ++step) {
      value += std::pow(0.95 * std::exp(-0.005), step) * std::cos(angle + step);
    }
    EXPECT_NEAR(trained.Values({angle})[0], value, 0.03) << angle;
  }
  EXPECT_LT(trained.summary.error_estimate, 0.05);
}

TEST(RecordedErrorTest, APeriodIsJudgedByTheRowsThatItJoins) {
  constexpr double kPi = std::numbers::pi;
  const auto check = [](double period, const std::function<DrawnRow(Draws&)>& draw) {
    RecordedProblem problem = Draw(4000, 0.9, 1, draw);
    problem.periods.resize(problem.state_names.size());
    problem.periods[0] = Interval{0, period};
    return CheckPeriods(problem);
  };
  const auto refused = FailsWith(absl::StatusCode::kInvalidArgument, "do not behave alike");
  const auto degrees = [](Draws& draws) {
    const double angle = draws.Uniform(-180, 180);
    return DrawnRow{
        {angle}, {angle + 20 * draws.Normal()}, std::cos(angle * kPi / 180) + 0.1 * draws.Normal()};
  };
  EXPECT_THAT(check(2 * kPi, degrees), refused);
  EXPECT_TRUE(check(360, degrees).ok());

  const auto hours = [](Draws& draws) {
    const double hour = draws.Below(24);
    return DrawnRow{{hour}, {std::fmod(hour + 1, 24)}, draws.Normal()};
  };
  EXPECT_THAT(check(23, hours), refused);
  EXPECT_TRUE(check(24, hours).ok());

  // One path, whose angle adds up and whose speed changes slowly.
  for (const double jolt : {0.0, 0.1, 10.0}) {
    double angle = 0;
    double speed = 1;
    const auto spin = [&](Draws& draws) {
      const std::vector<double> before = {angle, speed};
      angle += speed + jolt * draws.Normal();
      speed += 0.01 * (1 - speed) + 0.05 * draws.Normal();
      return DrawnRow{before, {angle, speed}, std::cos(before[0]) - before[1] * before[1]};
    };
    EXPECT_TRUE(check(2 * kPi, spin).ok()) << jolt;
  }

  // Here the reward is a slow variable, which the next step foretells best.
  for (const double shock : {0.0, 1.0}) {
    double hour = 0;
    double level = 100;
    const auto drift = [&](Draws& draws) {
      const std::vector<double> before = {hour++, level};
      level = 0.999 * level + shock * draws.Normal();
      return DrawnRow{before, {hour, level}, before[1]};
    };
    EXPECT_TRUE(check(24, drift).ok()) << shock;
  }
  const auto pendulum = [&](Draws& draws) {
    DrawnRow row = degrees(draws);
    const double speed = draws.Normal();
    return DrawnRow{{row.state[0], speed}, {row.next_state[0], speed}, row.reward};
  };
  EXPECT_THAT(check(2 * kPi, pendulum), refused);
}

// Only the first hour of four pays, and the other variable keeps the states from being a table.
TEST(RecordedErrorTest, APeriodicCountStartsAgain) {
  RecordedProblem problem = Draw(2000, 0.9, 2, [](Draws& draws) {
    const double hour = draws.Below(4);
    const uint32_t action = draws.Below(2);
    return DrawnRow{
        {hour, draws.Uniform()}, {hour + 1, draws.Uniform()}, (hour == 0) - 1.0 * action, action};
  });
  problem.periods = {Interval{0, 4}, std::nullopt};
  const TrainedModel trained = Must(TrainModel(problem));
  EXPECT_NEAR(trained.Values({7, 0.5})[0], 0.9 / (1 - std::pow(0.9, 4)), 0.01);
}

}  // namespace
}  // namespace kerneltd
