#include <algorithm>
#include <cmath>
#include <memory>
#include <vector>

#include "core/recorded/recorded_rows.h"
#include "core/sampling/random_stream.h"
#include "tests/support/recorded/records.h"
#include "tests/support/recorded/solver_checks.h"

namespace kerneltd {
namespace {

using enum absl::StatusCode;
using testing::DoubleNear;
using testing::Pointwise;

struct Row {
  double state;
  uint32_t action;
  double next_state;
  double weight;
  double reward;
};

RecordedProblem Listing(const std::vector<Row>& table, double discount) {
  auto rows = std::make_shared<RecordedRows>(
      RecordedRows{Columns(1, table.size()), Columns(1, table.size())});
  for (const Row& row : table) {
    rows->states[0][rows->size()] = row.state;
    rows->next_states[0][rows->size()] = row.next_state;
    rows->actions.push_back(row.action);
    rows->terminal.push_back(false);
    rows->weights.push_back(row.weight);
    rows->rewards.push_back(row.reward);
  }
  return {{"x"}, {"stay", "move"}, discount, rows};
}

// Moving in state 0 and staying in state 1 is best, and its two linear equations give the values.
std::vector<Row> TwoStates(double scale = 1) {
  return {{0, 0, 0, 0.5 * scale, 5},  {0, 0, 1, 0.5 * scale, 5},  {0, 1, 1, scale, 10},
          {1, 0, 0, 0.8 * scale, -1}, {1, 0, 1, 0.2 * scale, -1}, {1, 1, 0, 0.1 * scale, 2},
          {1, 1, 1, 0.9 * scale, 2}};
}
const std::vector<double> kTwoValues = {392.2991071, 386.1607143};

TEST(WeightsTest, SolvesATableOfProbabilitiesExactly) {
  const TrainedModel trained = Must(TrainModel(Listing(TwoStates(), 0.99)));
  EXPECT_THAT(trained.Values({0, 1}), Pointwise(DoubleNear(1e-4), kTwoValues));
  EXPECT_EQ(trained.summary.termination, Termination::kConverged);
  EXPECT_LT(trained.summary.error_estimate, 1e-4);
}

TEST(WeightsTest, CountsGiveTheSameValuesWithTheNoiseOfTheirNumber) {
  const TrainedModel few = Must(TrainModel(Listing(TwoStates(1e4), 0.99)));
  const TrainedModel many = Must(TrainModel(Listing(TwoStates(1e8), 0.99)));
  EXPECT_THAT(few.Values({0, 1}), Pointwise(DoubleNear(1e-4), kTwoValues));
  EXPECT_NEAR(few.summary.error_estimate / many.summary.error_estimate, 100, 10);
}

// Odd states cannot move, and some moves are very rare.
TEST(WeightsTest, AgreesWithValueIterationOnRandomTables) {
  for (const size_t size : {3, 40, 2000}) {
    const double discount = size == 40 ? 0.9999 : 0.98;
    const RandomStream random(size);
    uint64_t draws = 0;
    std::vector<Row> table;
    for (size_t choice = 0; choice < 2 * size; ++choice) {
      if (choice % 4 == 3) continue;
      const size_t state = choice / 2;
      for (const double probability : {0.7, 0.3 - 1e-5, 1e-5}) {
        table.push_back({static_cast<double>(state), static_cast<uint32_t>(choice % 2),
                         static_cast<double>(random.Bits(++draws) % size), probability,
                         static_cast<double>(random.Bits(++draws) % 100) / probability});
      }
    }
    std::vector<double> values(size);
    for (double left = 1; left > 1e-10; left *= discount) {
      std::vector<double> worths(2 * size);
      for (const Row& row : table) {
        worths[2 * std::lround(row.state) + row.action] +=
            row.weight * (row.reward + discount * values[std::lround(row.next_state)]);
      }
      for (size_t i = 0; i < size; ++i) values[i] = std::max(worths[2 * i], worths[2 * i + 1]);
    }
    const TrainedModel trained = Must(TrainModel(Listing(table, discount)));
    for (size_t i = 0; i < size; ++i) {
      ASSERT_NEAR(trained.Values({static_cast<double>(i)})[0], values[i], 1e-7 * values[i]) << size;
    }
  }
}

// A walk to the far corner of a grid, which goes astray three times in ten.
TEST(WeightsTest, SolvesAShortestPathWithNoDiscount) {
  constexpr int kSide = 100;
  constexpr int kGoal = kSide * kSide - 1;
  const auto moved = [](int cell, int way) {
    const int x = std::clamp(cell / kSide + (way == 0) - (way == 2), 0, kSide - 1);
    return x * kSide + std::clamp(cell % kSide + (way == 1) - (way == 3), 0, kSide - 1);
  };
  std::vector<Row> table;
  for (int row = 0; row < 16 * kGoal; ++row) {
    const int cell = row / 16;
    const int action = row / 4 % 4;
    table.push_back({static_cast<double>(cell), static_cast<uint32_t>(action),
                     static_cast<double>(moved(cell, row % 4)), row % 4 == action ? 0.7 : 0.1, -1});
  }
  RecordedProblem problem = Listing(table, 1);
  problem.action_names = {"east", "north", "west", "south"};
  auto rows = std::make_shared<RecordedRows>(*problem.rows);
  for (size_t row = 0; row < table.size(); ++row)
    rows->terminal[row] = table[row].next_state == kGoal;
  problem.rows = rows;

  std::vector<double> values(kGoal + 1);
  for (int sweep = 0; sweep < 300; ++sweep) {
    for (int cell = kGoal - 1; cell >= 0; --cell) {
      double sum = 0;
      double best = -HUGE_VAL;
      for (int way = 0; way < 4; ++way) {
        sum += values[moved(cell, way)];
        best = std::max(best, values[moved(cell, way)]);
      }
      values[cell] = -1 + 0.1 * sum + 0.6 * best;
    }
  }
  EXPECT_NEAR(Must(TrainModel(problem)).Values({0})[0], values[0], 1e-4);
}

TEST(WeightsTest, RefusesATableWithASlip) {
  std::vector<Row> table = TwoStates();
  table[4].weight = 0.1;
  EXPECT_THAT(TrainModel(Listing(table, 0.9)),
              FailsWith(kInvalidArgument, "sum to 0.9 at x = 1 under the action stay"));
  table = TwoStates();
  table[4].next_state = 2;
  EXPECT_THAT(TrainModel(Listing(table, 0.9)), FailsWith(kInvalidArgument, "has x = 2, but"));
}

TEST(WeightsTest, APathOfEqualWeightsIsStillASample) {
  RecordedProblem problem = RecordAutoregression(5000);
  auto rows = std::make_shared<RecordedRows>(*problem.rows);
  rows->terminal.back() = true;
  problem.rows = rows;
  const TrainedModel plain = Must(TrainModel(problem));
  rows->weights.assign(rows->size(), 1);
  const TrainedModel weighted = Must(TrainModel(problem));
  EXPECT_NEAR(weighted.Values({1})[0], plain.Values({1})[0], 1e-9);
  EXPECT_NEAR(weighted.summary.error_estimate, plain.summary.error_estimate, 1e-9);
}

// The next state is 0.5 x + 0.5 with a reward of 1 three times in four, and else 0.5 x with none;
// both are recorded equally often. Every step also pays x, so the value is
// (x + 3.375) / 0.55 + 7.5 under a discount of 0.9. The other action pays 1 less.
TEST(WeightsTest, EveryLearnerHonoursThemAtAnyScale) {
  for (const double scale : {1.0, 1e-12}) {
    Columns uniforms(1, 8000);
    RandomStream(1).Uniforms(0, uniforms);
    std::vector<Row> table;
    for (const double x : uniforms[0]) {
      const double up = table.size() % 2;
      const uint32_t action = table.size() / 2 % 2;
      table.push_back({x, action, (x + up) / 2, scale * (1 + 2 * up), x + up - action});
    }
    for (const SolverOptions& options :
         {SolverOptions{}, SolverOptions{.kernel = KernelShape::kLaplace},
          SolverOptions{.method = Method::kLeastSquaresTd}}) {
      const TrainedModel trained = Must(TrainModel(Listing(table, 0.9), options));
      EXPECT_NEAR(trained.Values({0.5})[0], (0.5 + 3.375) / 0.55 + 7.5, 0.3);
    }
  }
}

}  // namespace
}  // namespace kerneltd
