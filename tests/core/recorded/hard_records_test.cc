// Records that are noisy, or that leave states or actions out.

#include <algorithm>
#include <climits>
#include <cmath>
#include <functional>
#include <memory>
#include <numbers>
#include <vector>

#include "core/recorded/recorded_rows.h"
#include "core/sampling/random_stream.h"
#include "core/support/interruption.h"
#include "tests/support/recorded/solver_checks.h"

namespace kerneltd {
namespace {

struct Row {
  std::vector<double> state;
  std::vector<double> next_state;
  double reward;
  uint32_t action = 0;
  bool terminal = false;
};

// Each call gives a fresh draw.
class Draws {
 public:
  explicit Draws(uint64_t seed) : random_(seed) {}
  double Uniform(double low = 0, double high = 1) {
    return low + (high - low) * UniformFromBits(random_.Bits(used_++));
  }
  uint32_t Below(uint32_t count) { return static_cast<uint32_t>(Uniform(0, count)); }
  double Normal() {
    const double radius = std::sqrt(-2 * std::log(Uniform()));
    return radius * std::cos(Uniform(0, 2 * std::numbers::pi));
  }

 private:
  RandomStream random_;
  uint64_t used_ = 0;
};

RecordedProblem Draw(size_t count, double discount, size_t action_count,
                     const std::function<Row(Draws&)>& draw, uint64_t seed = 0) {
  Draws draws(seed);
  const size_t size = draw(draws).state.size();
  auto rows =
      std::make_shared<RecordedRows>(RecordedRows{Columns(size, count), Columns(size, count)});
  for (size_t i = 0; i < count; ++i) {
    const Row row = draw(draws);
    for (size_t axis = 0; axis < size; ++axis) {
      rows->states[axis][i] = row.state[axis];
      rows->next_states[axis][i] = row.next_state[axis];
    }
    rows->actions.push_back(row.action);
    rows->rewards.push_back(row.reward);
    rows->terminal.push_back(row.terminal);
  }
  return {std::vector<std::string>(size, "x"), std::vector<std::string>(action_count, "a"),
          discount, rows};
}

TrainedModel Learn(size_t count, double discount, size_t action_count,
                   const std::function<Row(Draws&)>& draw, uint64_t seed = 0) {
  return Must(TrainModel(Draw(count, discount, action_count, draw, seed)));
}

void ExpectValue(const TrainedModel& trained, const std::vector<double>& state, double value,
                 double relative_error) {
  const double error = std::abs(trained.Values(state)[0] - value);
  EXPECT_LE(error, relative_error * std::abs(value)) << state[0];
  EXPECT_LE(error, 2 * trained.summary.error_estimate + 1e-4 * std::abs(value)) << state[0];
}

// A store of 100 units under a log price that reverts. Any further variables do not matter.
Row GasStorage(size_t idle_variables, Draws& draws) {
  constexpr double kFlows[] = {-15, 0, 8};
  const double price = draws.Uniform(-0.6, 0.6);
  const double stock = draws.Uniform(0, 100);
  const uint32_t action = draws.Below(3);
  const double next = std::clamp(stock + kFlows[action], 0.0, 100.0);
  Row row{{price, stock},
          {0.9 * price + 0.1 * draws.Normal(), next},
          -3 * std::exp(price) * (next - stock) - 0.002 * stock,
          action};
  for (size_t i = 0; i < idle_variables; ++i) {
    row.state.push_back(draws.Normal());
    row.next_state.push_back(0.8 * row.state.back() + 0.6 * draws.Normal());
  }
  return row;
}

// The price, the stock, and the value that dynamic programming on a fine grid gives.
constexpr double kGasValues[][3] = {{-0.42, 10, 132.76},
                                    {0, 50, 233.42},
                                    {0.4, 90, 437.72},
                                    {0.32, 20, 157.03},
                                    {-0.28, 80, 297.15}};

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
      return Row{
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
    return Row{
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
      Row row{.action = ++rows % 2};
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
    return Row{{x}, {x + 0.2 + 0.1 * draws.Normal()}, x};
  });
  for (const double x : {1.0, 9.0}) ExpectValue(trained, {x}, 20 * x + 76, 0.02);
}

// The process falls into the gap between the states, where it earns what no row shows.
TEST(HardRecordsTest, ItsEstimateCoversAGapBetweenTheStates) {
  const TrainedModel trained = Learn(4000, 0.9, 0, [](Draws& draws) {
    const double x = draws.Uniform(2, 5) * (2.0 * draws.Below(2) - 1);
    return Row{{x}, {x / 4}, std::abs(x)};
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
      Row row{.reward = 0};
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
    return Row{{state}, {1 - state}, leaves == 1 ? 10 : -0.03 + sign, leaves, leaves == 1};
  });
  EXPECT_NEAR(trained.Values({0})[0], 10, 1e-6);
  EXPECT_LT(trained.summary.error_estimate, 0.5);
}

}  // namespace
}  // namespace kerneltd
