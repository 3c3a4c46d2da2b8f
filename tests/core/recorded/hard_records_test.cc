// Records that are noisy, or that leave states or actions out.

#include <climits>
#include <cmath>
#include <functional>
#include <numbers>
#include <vector>

#include "core/support/interruption.h"
#include "tests/core/recorded/drawn_records.h"
#include "tests/support/recorded/solver_checks.h"

namespace kerneltd {
namespace {

void ExpectValue(const TrainedModel& trained, const std::vector<double>& state, double value,
                 double relative_error) {
  const double error = std::abs(trained.Values(state)[0] - value);
  EXPECT_LE(error, relative_error * std::abs(value)) << state[0];
  EXPECT_LE(error, 2 * trained.summary.error_estimate + 1e-4 * std::abs(value)) << state[0];
}

TEST(HardRecordsTest, ValuesNoisyGasStorageOnEverySeed) {
  for (uint64_t seed = 0; seed < 4; ++seed) {
    const TrainedModel trained = Learn(20'000, 0.99, 3, std::bind_front(GasStorage, 0), seed);
    for (const auto& [price, stock, value] : kGasValues) {
      ExpectValue(trained, {price, stock}, value, 0.03);
    }
  }
}

TEST(HardRecordsTest, ValuesGasStorageAmongIdleVariables) {
  const TrainedModel trained = Learn(20'000, 0.99, 3, std::bind_front(GasStorage, 2));
  for (const auto& [price, stock, value] : kGasValues) {
    ExpectValue(trained, {price, stock, 0, 0}, value, 0.15);
  }
}

TEST(HardRecordsTest, CanBeInterruptedAnywhere) {
  for (const size_t idle_variables : {0, 2}) {
    const RecordedProblem problem = Draw(600, 0.9, 3, std::bind_front(GasStorage, idle_variables));
    int polls = 0;
    int last_poll = INT_MAX;
    const auto cancelled = [&] { return ++polls >= last_poll; };
    const TrainingContext context{
        [&](const Progress&) { return cancelled() ? Directive::kCancel : Directive::kContinue; }};
    const InterruptionScope scope(cancelled);
    Must(Train(problem, {}, context));
    const int all_polls = polls;
    for (last_poll = 1; last_poll < all_polls; last_poll += 1 + last_poll / 2) {
      polls = 0;
      EXPECT_THAT(Train(problem, {}, context), FailsWith(absl::StatusCode::kCancelled, ""));
    }
  }
}

// The price is 1 or 3, and the store holds one unit. Buying at 1 and selling at 3 makes an empty
// store worth 4 before the price is known. No row sells from it, or buys into a full one.
TEST(HardRecordsTest, DoesNotTakeAnActionWhereTheRecordNeverDoes) {
  for (const double jitter : {0.0, 1e-3}) {
    const TrainedModel trained = Learn(4000, 0.9, 3, [&](Draws& draws) {
      const auto price = [&] { return 1 + 2.0 * draws.Below(2) + jitter * draws.Normal(); };
      const double now = price();
      const double stock = draws.Below(2);
      const double flow = draws.Below(2) * (1 - 2 * stock);
      return DrawnRow{
          {now, stock}, {price(), stock + flow}, -flow * now, static_cast<uint32_t>(flow + 1)};
    });
    ExpectValue(trained, {3, 0}, 0.9 * 4, 0.03);
  }
}

// Take one of ten uniform offers. With a value v to go on with, one more offer is worth (1 + v^2)
// / 2.
TEST(HardRecordsTest, StopsWellWhenTimeIsAVariable) {
  const TrainedModel trained = Learn(3000, 1, 2, [](Draws& draws) {
    const double offer = draws.Uniform();
    const double time = draws.Below(10);
    const uint32_t takes = draws.Below(2);
    return DrawnRow{
        {offer, time}, {draws.Uniform(), time + 1}, takes * offer, takes, takes == 1 || time == 9};
  });
  double value = 0;
  for (int offers = 0; offers < 9; ++offers) value = (1 + value * value) / 2;
  ExpectValue(trained, {0.1, 0}, value, 0.03);
}

// The second action always pays 1 more, so the value is 2 wherever the states lie.
TEST(HardRecordsTest, CopesWithOddColumnsAndFewRowsInControl) {
  const std::vector<std::function<double(double)>> oddities = {
      [](double) { return 7.0; },
      [](double x) { return 1e-315 * x; },
      [](double x) { return 1e99 * x; },
      [](double x) { return 1e15 + x; },
      [](double x) { return x > 2.5 ? 1e100 : 1e-200 * x; },
      [](double x) { return x > 2 ? 1.0 : 0.0; }};
  for (size_t trial = 0; trial < 8 * oddities.size(); ++trial) {
    std::vector<double> state;
    uint32_t rows = 0;
    const TrainedModel trained = Learn(trial / 4 % 2 == 0 ? 2 : 400, 0.5, 2, [&](Draws& draws) {
      DrawnRow row{.action = ++rows % 2};
      row.reward = row.action;
      for (size_t axis = 0; axis <= trial % 4; ++axis) {
        for (std::vector<double>* point : {&row.state, &row.next_state}) {
          point->push_back(axis == 0 ? oddities[trial / 8](draws.Normal()) : draws.Below(5));
        }
      }
      state = row.state;
      return row;
    });
    EXPECT_NEAR(trained.Values(state)[0], 2, 1e-3) << trial;
  }
}

TEST(HardRecordsTest, FollowsADriftOutOfTheRecord) {
  const TrainedModel trained = Learn(5000, 0.95, 0, [](Draws& draws) {
    const double x = draws.Uniform(0, 10);
    return DrawnRow{{x}, {x + 0.2 + 0.1 * draws.Normal()}, x};
  });
  for (const double x : {1.0, 9.0}) ExpectValue(trained, {x}, 20 * x + 76, 0.02);
}

// The process falls into the gap between the states, where it earns what no row shows.
TEST(HardRecordsTest, ItsEstimateCoversAGapBetweenTheStates) {
  const TrainedModel trained = Learn(4000, 0.9, 0, [](Draws& draws) {
    const double x = draws.Uniform(2, 5) * (2.0 * draws.Below(2) - 1);
    return DrawnRow{{x}, {x / 4}, std::abs(x)};
  });
  EXPECT_NEAR(trained.Values({3})[0], 3 / (1 - 0.9 / 4), 3 * trained.summary.error_estimate);
}

// Each variable soon spreads far beyond the recorded cube. From 0 it is normal at every step.
TEST(HardRecordsTest, ItsEstimateCoversStatesBeyondTheRecord) {
  double value = 0;
  for (int step = 0; step < 200; ++step) {
    const double variance = 0.25 * (1 - std::pow(0.81, step)) / 0.19;
    value += std::pow(0.9, step) * std::sqrt(2 * variance / std::numbers::pi);
  }
  for (const size_t size : {1, 4}) {
    const TrainedModel trained = Learn(4000, 0.9, 0, [&](Draws& draws) {
      DrawnRow row{.reward = 0};
      for (size_t axis = 0; axis < size; ++axis) {
        row.state.push_back(draws.Uniform(-1, 1));
        row.next_state.push_back(0.9 * row.state.back() + 0.5 * draws.Normal());
        row.reward += std::abs(row.state.back());
      }
      return row;
    });
    EXPECT_NEAR(trained.Values(std::vector<double>(size))[0], static_cast<double>(size) * value,
                2 * trained.summary.error_estimate)
        << size;
  }
}

// Dithering between two states costs almost nothing, so in a resampling it often seems to pay.
TEST(HardRecordsTest, KeepAFiniteDoubtIfChanceCouldMakeALoopPay) {
  const TrainedModel trained = Learn(4'000, 1, 2, [](Draws& draws) {
    const double state = draws.Below(2);
    const uint32_t leaves = draws.Below(2);
    const double sign = draws.Below(2) == 0 ? -1 : 1;
    return DrawnRow{{state}, {1 - state}, leaves == 1 ? 10 : -0.03 + sign, leaves, leaves == 1};
  });
  EXPECT_NEAR(trained.Values({0})[0], 10, 1e-6);
  EXPECT_LT(trained.summary.error_estimate, 0.5);
}

}  // namespace
}  // namespace kerneltd
