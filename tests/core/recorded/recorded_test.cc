#include <cmath>
#include <functional>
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

// The root mean square error over states from -2.5 to 2.5.
double AutoregressionError(const TrainedModel& trained, size_t dimensions, double scale = 1) {
  Columns uniforms(dimensions, 50);
  RandomStream(9).Uniforms(0, uniforms);
  double sum = 0;
  for (size_t row = 0; row < uniforms.rows(); ++row) {
    std::vector<double> state;
    std::vector<double> recorded;
    for (size_t axis = 0; axis < dimensions; ++axis) {
      state.push_back(5 * uniforms[axis][row] - 2.5);
      recorded.push_back(state.back() * std::pow(scale, axis + 1));
    }
    sum += std::pow(trained.Values(recorded)[0] - AutoregressionValue(state), 2);
  }
  return std::sqrt(sum / static_cast<double>(uniforms.rows()));
}

struct Row {
  double state;
  double next_state;
  double reward;
  uint32_t action = 0;
  bool terminal = false;
};

RecordedProblem OfOneVariable(const std::vector<Row>& table, double discount,
                              std::vector<std::string> action_names = {}) {
  auto rows = std::make_shared<RecordedRows>(
      RecordedRows{Columns(1, table.size()), Columns(1, table.size())});
  for (const Row& row : table) {
    rows->states[0][rows->size()] = row.state;
    rows->next_states[0][rows->size()] = row.next_state;
    rows->actions.push_back(row.action);
    rows->terminal.push_back(row.terminal);
    rows->rewards.push_back(row.reward);
  }
  return {{"x"}, std::move(action_names), discount, rows};
}

TEST(RecordedTest, LearnsAChainAtAnyScale) {
  for (const double scale : {1.0, 1e-9, 1e12}) {
    const TrainedModel trained = Must(TrainModel(RecordAutoregression(100'000, 2, 0, scale)));
    EXPECT_LT(AutoregressionError(trained, 2, scale), 1.2);
  }
}

TEST(RecordedTest, ItsErrorEstimateHoldsOnManyRecords) {
  for (uint64_t seed = 0; seed < 24; ++seed) {
    const size_t dimensions = 1 + seed % 4;
    const size_t rows = seed % 3 == 0 ? 1000 : 10'000;
    const Method method = seed < 12 ? Method::kKbrl : Method::kLeastSquaresTd;
    const TrainedModel trained =
        Must(TrainModel(RecordAutoregression(rows, dimensions, seed), {.method = method}));
    EXPECT_LT(AutoregressionError(trained, dimensions), 3 * trained.summary.error_estimate) << seed;
  }
}

TEST(RecordedTest, TakesALaplaceKernelOrABandwidth) {
  const RecordedProblem problem = RecordAutoregression(100'000);
  for (const SolverOptions& options : {SolverOptions{.kernel = KernelShape::kLaplace},
                                       SolverOptions{.bandwidth = PowerLaw{0.1, 0}}}) {
    EXPECT_LT(AutoregressionError(Must(TrainModel(problem, options)), 1), 0.8);
  }
}

TEST(RecordedTest, UsesLeastSquaresAboveTwoDimensions) {
  const TrainedModel trained = Must(TrainModel(RecordAutoregression(100'000, 8, 0, 10)));
  EXPECT_EQ(trained.summary.options.method, Method::kLeastSquaresTd);
  EXPECT_LT(AutoregressionError(trained, 8, 10), 3);
  EXPECT_LT(AutoregressionError(trained, 8, 10), 3 * trained.summary.error_estimate);
}

// Two more variables are noise that does not matter, so the inventory's answers still hold.
TEST(RecordedTest, LearnsControlByEitherMethod) {
  const KnownProblem known = KnownProblem::Named("inventory");
  for (const size_t dimensions : {1, 3}) {
    constexpr size_t kRows = 100'000;
    Columns uniforms(2 * dimensions + 1, kRows);
    Columns normals(1, kRows);
    RandomStream(1).Uniforms(0, uniforms);
    RandomStream(2).Normals(0, normals);
    auto rows =
        std::make_shared<RecordedRows>(RecordedRows{.states = Columns(dimensions, kRows),
                                                    .next_states = Columns(dimensions, kRows),
                                                    .terminal = std::vector<bool>(kRows),
                                                    .negated = true});
    for (size_t row = 0; row < kRows; ++row) {
      for (size_t axis = 0; axis < dimensions; ++axis) {
        rows->states[axis][row] = 20 * uniforms[1 + axis][row];
        rows->next_states[axis][row] = 20 * uniforms[1 + dimensions + axis][row];
      }
      rows->actions.push_back(static_cast<uint32_t>(4 * uniforms[0][row]));
      const double order = 5.0 * rows->actions.back();
      const double on_hand = std::min(rows->states[0][row] + order, 20.0);
      const double left = on_hand - 3 * std::exp(0.5 * normals[0][row]);
      rows->next_states[0][row] = std::max(left, 0.0);
      rows->rewards.push_back(
          -(6 * (order > 0) + order + 0.3 * on_hand + 8 * std::max(-left, 0.0)));
    }
    std::vector<std::string> names = {"stock", "idle", "other"};
    names.resize(dimensions);
    const TrainedModel trained =
        Must(TrainModel(RecordedProblem{names, {"0", "5", "10", "15"}, 0.95, rows}));
    double square = 0;
    for (size_t i = 0; i < known.values.size(); ++i) {
      std::vector<double> state(dimensions, 10);
      state[0] = known.states[i];
      square += std::pow(trained.Values(state)[0] - known.values[i], 2);
    }
    const double error = std::sqrt(square / static_cast<double>(known.values.size()));
    EXPECT_LT(error, 0.01 * known.ValueSize()) << dimensions;
    EXPECT_LT(error, 3 * trained.summary.error_estimate) << dimensions;
  }
}

// A position of -1, 0 or 1 in a spread that reverts, with a fee for changing it. Value iteration on
// a fine grid gives 14.93 for a short position at a spread of -0.07.
RecordedProblem RecordSpreadTrading(size_t count) {
  Columns uniforms(3, count);
  Columns normals(1, count);
  RandomStream(1).Uniforms(0, uniforms);
  RandomStream(2).Normals(0, normals);
  auto rows = std::make_shared<RecordedRows>(RecordedRows{.states = Columns(2, count),
                                                          .next_states = Columns(2, count),
                                                          .terminal = std::vector<bool>(count)});
  for (size_t row = 0; row < count; ++row) {
    const double spread = rows->states[0][row] = 1.2 * uniforms[0][row] - 0.6;
    const double held = rows->states[1][row] = std::floor(3 * uniforms[1][row]) - 1;
    rows->actions.push_back(static_cast<uint32_t>(3 * uniforms[2][row]));
    const double position = rows->next_states[1][row] = rows->actions.back() - 1.0;
    const double move = 0.1 * (normals[0][row] - spread);
    rows->next_states[0][row] = spread + move;
    rows->rewards.push_back(position * move - 0.02 * std::abs(position - held));
  }
  return {{"spread", "position"}, {"short", "flat", "long"}, 0.999, rows};
}

TEST(RecordedTest, SettlesUnderADiscountNearOne) {
  const TrainedModel trained =
      Must(TrainModel(RecordSpreadTrading(50'000), {.method = Method::kKbrl}));
  EXPECT_NEAR(trained.Values({-0.07, -1})[0], 14.93, 3 * trained.summary.error_estimate);
}

TEST(RecordedTest, IsNotMisledByTheBestOfNoisyAverages) {
  const TrainedModel trained = Must(TrainModel(RecordSpreadTrading(50'000)));
  EXPECT_NEAR(trained.Values({-0.07, -1})[0], 14.93, 1.5);
}

TEST(RecordedTest, DrivesTheMountainCar) {
  ExpectGoodDriver(Must(TrainModel(RecordMountainCar(300'000))), 99, 1.5);
}

TEST(RecordedTest, IsExactOnATableOfStates) {
  // A corridor of cells at uneven places, left by the far end.
  const auto place = [](int cell) { return std::pow(3.0, cell); };
  std::vector<Row> table;
  for (int cell = 0; cell < 12; ++cell) {
    table.push_back({place(cell), place(std::max(cell - 1, 0)), -1, 0});
    table.push_back({place(cell), place(cell + 1), -1, 1, cell == 11});
  }
  const TrainedModel trained = Must(TrainModel(OfOneVariable(table, 1, {"back", "on"})));
  EXPECT_THAT(trained.Values({place(0), place(1), place(11)}),
              Pointwise(DoubleNear(1e-4), {-12.0, -11.0, -1.0}));
}

// The reward is the state, and the next state is a fair coin, so the value of 0 is 4.5.
TEST(RecordedTest, ItsErrorEstimateCountsRandomMovesInATable) {
  for (const size_t rows : {24, 10'000}) {
    for (uint64_t seed = 0; seed < 8; ++seed) {
      std::vector<Row> table;
      for (size_t row = 0; row < rows; ++row) {
        table.push_back(
            {1.0 * (row % 2), 1.0 * (RandomStream(seed).Bits(row) % 2), 1.0 * (row % 2)});
      }
      const TrainedModel trained = Must(TrainModel(OfOneVariable(table, 0.9)));
      EXPECT_NEAR(trained.Values({0})[0], 4.5, 3 * trained.summary.error_estimate) << seed;
      EXPECT_LT(trained.summary.error_estimate, 20 / std::sqrt(rows)) << seed;
    }
  }
}

// Rewards are fair coins whatever the state, so every value is 5,000.
TEST(RecordedTest, ItsErrorEstimateCountsTheCommonLevelUnderADiscountNearOne) {
  for (uint64_t seed = 0; seed < 4; ++seed) {
    std::vector<Row> table;
    for (size_t row = 0; row < 20'000; ++row) {
      const uint64_t bits = RandomStream(seed).Bits(row);
      table.push_back({1.0 * (row % 64), 1.0 * (bits / 2 % 64), 1.0 * (bits % 2)});
    }
    const TrainedModel trained = Must(TrainModel(OfOneVariable(table, 0.9999)));
    EXPECT_NEAR(trained.Values({0})[0], 5000, 3 * trained.summary.error_estimate) << seed;
  }
}

TEST(RecordedTest, LearnsSkewedStates) {
  // log x is the autoregression, so x spans six orders of magnitude.
  const RecordedProblem logs = RecordAutoregression(100'000);
  std::vector<Row> table;
  for (size_t row = 0; row < logs.rows->size(); ++row) {
    table.push_back({std::exp(logs.rows->states[0][row]), std::exp(logs.rows->next_states[0][row]),
                     -logs.rows->rewards[row]});
  }
  const TrainedModel trained = Must(TrainModel(OfOneVariable(table, 0.9)));
  for (const double x : {-2.0, 0.0, 2.0}) {
    EXPECT_NEAR(trained.Values({std::exp(x)})[0], AutoregressionValue({&x, 1}), 1.2);
  }
}

TEST(RecordedTest, LearnsFromASingleRow) {
  for (const Method method : {Method::kKbrl, Method::kLeastSquaresTd}) {
    EXPECT_THAT(Must(TrainModel(OfOneVariable({{2, 2, 3}}, 0.5), {.method = method})).Values({2}),
                Pointwise(DoubleNear(1e-6), {6.0}));
  }
}

// With a reward of 1 in every row, the value is 2 wherever the states lie.
TEST(RecordedTest, CopesWithOddColumns) {
  const std::vector<std::function<double(double, size_t)>> oddities = {
      [](double, size_t) { return 7.0; },
      [](double x, size_t) { return 1e-315 * x; },
      [](double x, size_t) { return 1e-170 * x; },
      [](double x, size_t) { return 1e99 * x; },
      [](double x, size_t) { return 1e15 + x; },
      [](double x, size_t row) { return row == 5 ? 1e100 : 1e-200 * x; },
      [](double x, size_t) { return x > 2 ? 1.0 : 0.0; }};
  for (size_t trial = 0; trial < 6 * oddities.size(); ++trial) {
    RecordedProblem problem = RecordAutoregression(600, 1 + trial % 3);
    auto rows = std::make_shared<RecordedRows>(*problem.rows);
    std::vector<double> state;
    for (size_t row = 0; row < rows->size(); ++row) {
      rows->states[0][row] = oddities[trial / 6](rows->states[0][row], row);
      rows->next_states[0][row] = oddities[trial / 6](rows->next_states[0][row], row + 1);
      rows->rewards[row] = -1;
    }
    for (size_t axis = 0; axis < rows->states.count(); ++axis) {
      state.push_back(rows->states[axis][9]);
    }
    problem.rows = rows;
    problem.discount = 0.5;
    const Method method = trial % 2 == 0 ? Method::kKbrl : Method::kLeastSquaresTd;
    const absl::StatusOr<TrainedModel> trained = TrainModel(problem, {.method = method});
    EXPECT_TRUE(trained.ok()) << trial << " " << trained.status();
    if (!trained.ok()) continue;
    EXPECT_NEAR(trained->Values(state)[0], 2, 1e-3) << trial;
  }
}

TEST(RecordedTest, RefusesStatesBeyondTheRecord) {
  const TrainedModel trained = Must(TrainModel(RecordAutoregression(1000)));
  double value = 0;
  EXPECT_THAT(trained.model->evaluator()->Evaluate(0, std::vector{50.0}, {{&value, 1}}),
              FailsWith(kOutOfRange, "x0"));
}

TEST(RecordedTest, FailsWhenSomeStatesNeverEnd) {
  const std::vector<Row> table = {{0, 0, -1}, {0, 0, -1}, {1, 2, -1, 0, true}, {1, 2, -1, 0, true}};
  EXPECT_THAT(TrainModel(OfOneVariable(table, 1)), FailsWith(kFailedPrecondition, "discount of 1"));
}

TEST(RecordedTest, ObeysTheTimeLimitAndCancellation) {
  const RecordedProblem problem = RecordMountainCar(50'000);
  EXPECT_EQ(Must(TrainModel(problem, {}, AfterFirstModel(Directive::kFinish))).summary.termination,
            Termination::kTimeLimit);
  EXPECT_THAT(TrainModel(problem, {}, AfterFirstModel(Directive::kCancel)),
              FailsWith(kCancelled, ""));
}

TEST(RecordedTest, OneDirectiveToCancelEndsTrainingWhereverItFalls) {
  const RecordedProblem problem = RecordAutoregression(40'000, 2);
  const SolverOptions options{.kernel = KernelShape::kLaplace};
  int reports = 0;
  int cancel_at = 0;
  const TrainingContext context{[&](const Progress&) {
    return ++reports == cancel_at ? Directive::kCancel : Directive::kContinue;
  }};
  Must(TrainModel(problem, options, context));
  const int all_reports = reports;
  for (cancel_at = 1; cancel_at <= all_reports; cancel_at += 1 + cancel_at / 4) {
    reports = 0;
    EXPECT_THAT(TrainModel(problem, options, context), FailsWith(kCancelled, ""));
    EXPECT_EQ(reports, cancel_at);
  }
}

TEST(RecordedTest, RefusesWhatItCannotHonour) {
  const auto refuses = [](const SolverOptions& options, const char* field) {
    EXPECT_THAT(PlanTraining(RecordAutoregression(10), options),
                FailsWith(kInvalidArgument, field));
  };
  refuses({.method = Method::kOnlineTd}, "solver.method");
  refuses({.samples = 5}, "solver.samples");
  refuses({.step_size = PowerLaw{1, 0.5}}, "solver.step_size");
  refuses({.sampling = Sampling::kRegion}, "solver.sampling");
}

}  // namespace
}  // namespace kerneltd
