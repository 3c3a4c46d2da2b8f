#include "core/markov/simulation/simulation.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <variant>
#include <vector>

#include "core/support/mean.h"
#include "tests/support/markov/known_problem.h"
#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

using enum absl::StatusCode;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::IsNan;

absl::StatusOr<Simulation> RunPolicy(const TrainedModel& trained, const std::vector<double>& starts,
                                     const SimulationPlan& plan = {}) {
  const auto& problem = std::get<MarkovProblem>(trained.model->problem());
  return Simulate({problem, *trained.model->evaluator(), trained.model->kernels().regions},
                  WithDefaults(problem, plan), starts, kSerialExecutor, absl::OkStatus);
}

void ExpectToEarn(const ReturnEstimate& estimate, double value) {
  EXPECT_NEAR(estimate.mean_return + estimate.remainder, value,
              4 * estimate.standard_error.value() + 1e-4 * std::abs(value));
  EXPECT_LT(estimate.standard_error.value(), 0.05 * std::abs(value));
}

TEST(SimulationTest, PoliciesEarnTheKnownValues) {
  for (const char* name : {"ar1", "inventory", "swing", "job_search", "two_queues"}) {
    SCOPED_TRACE(name);
    const KnownProblem known = KnownProblem::Named(name);
    const size_t width = known.states.size() / known.values.size();
    const Simulation simulation =
        Must(RunPolicy(Must(TrainModel(known.problem)),
                       {known.states.end() - static_cast<int>(width), known.states.end()}));
    ExpectToEarn(simulation.estimates[0], known.values.back());
    EXPECT_NEAR(simulation.estimates[0].value, known.values.back(), 1e-3 * known.ValueSize());
  }
}

TEST(SimulationTest, FollowsAModelOfASamplingSolver) {
  const KnownProblem known = KnownProblem::Named("inventory");
  const TrainedModel trained =
      Must(TrainModel(known.problem, {.method = Method::kLeastSquaresTd, .tolerance = 0.5}));
  ExpectToEarn(Must(RunPolicy(trained, {known.states[0]})).estimates[0], known.values[0]);
}

// Each step pays a normal draw of deviation 1, so two steps have a deviation of sqrt(1 + 0.5^2).
TEST(SimulationTest, TheStandardErrorIsThatOfTheMean) {
  const TrainedModel trained = Trained(R"(
      state { name: "x" next: "x" min: 0 max: 1 } noise { name: "z" normal {} }
      reward: "1 + z" discount: 0.5 horizon: 2)");
  const Simulation simulation = Must(RunPolicy(trained, {0.5}, {.paths = 40'000}));
  EXPECT_NEAR(simulation.estimates[0].standard_error.value(), std::sqrt(1.25) / 200, 1e-4);
  EXPECT_FALSE(Must(RunPolicy(trained, {0.5}, {.paths = 1})).estimates[0].standard_error);
}

// Jobs cost 1 each to work off, and 5 each if they are left at the horizon.
TEST(SimulationTest, PathsEndByStoppingInATerminalStateOrAtTheHorizon) {
  const TrainedModel trained = Trained(R"(
      state { name: "jobs" next: "jobs - 1" min: 0 max: 6 integer: true }
      actions { name: "work" } actions { name: "quit" stop_value: "2" allowed_when: "jobs == 5" }
      cost: "1" discount: 0.5 horizon: 3 terminal_when: "jobs == 0" terminal_value: "5 * jobs")");
  const Simulation whole = Must(RunPolicy(trained, {1, 6, 4}, {.kept_paths = 1}));
  EXPECT_THAT(whole.returns, ElementsAre(1, 1 + 0.5 * 2, 1.75 + 0.125 * 5));
  EXPECT_THAT(whole.records[0].actions, ElementsAre(0, -1));
  EXPECT_THAT(whole.records[1].actions, ElementsAre(0, 1));
  EXPECT_THAT(whole.records[2].states, ElementsAre(4, 3, 2, 1));
  EXPECT_THAT(whole.records[2].rewards, ElementsAre(1, 1, 1, 5));
  EXPECT_THAT(whole.records[2].discounts, ElementsAre(1, 0.5, 0.25, 0.125));
  EXPECT_TRUE(whole.records[2].ended);
  EXPECT_EQ(whole.estimates[2].mean_steps, 3);
  EXPECT_EQ(whole.estimates[2].standard_error, 0);

  const Simulation cut =
      Must(RunPolicy(trained, {4}, {.first_step = 1, .steps = 1, .kept_paths = 1}));
  EXPECT_EQ(cut.estimates[0].mean_return, 1);
  EXPECT_NEAR(cut.estimates[0].remainder, 0.5 * (1 + 0.5 * 10), 1e-6);
  EXPECT_THAT(cut.records[0].rewards, ElementsAre(1, 0));
  EXPECT_FALSE(cut.records[0].ended);
  EXPECT_THAT(Must(RunPolicy(trained, {4}, {.first_step = 3})).returns, ElementsAre(20));
}

// With logarithmic utility it is best to consume 1 - 0.4 * 0.9 of the output.
TEST(SimulationTest, TakesTheBestControls) {
  const TrainedModel trained = Trained(R"-(
      state { name: "y" next: "(y - c)^0.4 * exp(0.1 * z)" min: 0.1 max: 2 }
      noise { name: "z" normal {} } controls { name: "c" min: "0.01 * y" max: "0.99 * y" }
      reward: "log(c)" discount: 0.9)-");
  const Simulation simulation = Must(RunPolicy(trained, {1}, {.paths = 200, .kept_paths = 1}));
  ExpectToEarn(simulation.estimates[0], (std::log(0.64) + 0.36 / 0.64 * std::log(0.36)) / 0.1);
  const PathRecord& path = simulation.records[0];
  EXPECT_NEAR(path.controls[5], 0.64 * path.states[5], 2e-3);
  EXPECT_NEAR(path.rewards[5], std::log(path.controls[5]), 1e-12);
  EXPECT_THAT(path.controls.back(), IsNan());
}

TEST(SimulationTest, WrapsPeriodicVariablesAndDiscountsByAFormula) {
  const TrainedModel trained = Trained(R"(
      state { name: "hour" next: "hour + 1" min: 0 max: 2 integer: true periodic: true }
      reward: "1" discount_formula: "hour == 0 ? 0.5 : 0.8")");
  const Simulation simulation = Must(RunPolicy(trained, {5}, {.kept_paths = 1}));
  EXPECT_NEAR(simulation.estimates[0].mean_return, 1.8 / 0.6, 1e-4);
  EXPECT_LT(simulation.estimates[0].mean_steps, 30);
  EXPECT_THAT(Must(RunPolicy(trained, {5}, {.steps = 2, .kept_paths = 1})).records[0].states,
              ElementsAre(1, 0, 1));
}

// The machine is down a quarter of the time.
TEST(SimulationTest, UnderTheLongRunAverageReturnsArePerStep) {
  const TrainedModel trained = Trained(R"-(
      state { name: "down" next: "fails" min: 0 max: 1 integer: true }
      noise { name: "fails" law: "bernoulli(down ? 0.7 : 0.1)" }
      cost: "8 * down" long_run_average: true)-");
  ExpectToEarn(Must(RunPolicy(trained, {1}, {.paths = 100})).estimates[0], 2);
  const ReturnEstimate brief =
      Must(RunPolicy(trained, {1}, {.steps = 3, .paths = 20'000})).estimates[0];
  EXPECT_GT(brief.mean_return, 5);
  EXPECT_NEAR(brief.mean_return + brief.remainder, 2, 0.15);
}

TEST(SimulationTest, APathDependsOnlyOnTheSeedAndItsNumber) {
  const TrainedModel trained = Must(TrainModel(KnownProblem::Named("inventory").problem));
  const std::vector<double> many =
      Must(RunPolicy(trained, {4}, {.steps = 20, .paths = 1400, .seed = 3})).returns;
  EXPECT_EQ(Must(RunPolicy(trained, {4, 4}, {.steps = 20, .paths = 700, .seed = 3})).returns, many);
  const auto first = [&](uint64_t seed) {
    return Must(RunPolicy(trained, {4}, {.steps = 20, .paths = 1, .seed = seed})).returns[0];
  };
  EXPECT_EQ(first(3), many[0]);
  EXPECT_NE(first(4), many[0]);
}

// The last few paths of a batch draw one by one.
TEST(SimulationTest, APathDoesNotDependOnWhenOthersEnd) {
  const TrainedModel trained = Trained(R"(
      state { name: "done" next: "u < 0.1" min: 0 max: 1 integer: true }
      noise { name: "u" uniform {} } reward: "1" discount: 1 terminal_when: "done")");
  const std::vector<double> together = Must(RunPolicy(trained, {0}, {.paths = 300})).returns;
  const size_t longest = std::ranges::max_element(together) - together.begin();
  std::vector<double> starts(longest + 1, 1);
  starts.back() = 0;
  EXPECT_EQ(Must(RunPolicy(trained, starts, {.paths = 1})).returns.back(), together[longest]);
  EXPECT_NEAR(Mean(together), 10, 2);
}

TEST(SimulationTest, CountsTheStepsOutsideTheTrainedRegion) {
  const TrainedModel trained =
      Trained(R"(state { name: "x" next: "x + 1" min: 0 max: 1 } reward: "1" discount: 0.5)");
  const double inside = std::floor(trained.model->kernels().regions[0][0].high) + 1;
  EXPECT_THAT(Must(RunPolicy(trained, {0}, {.steps = 1000})).estimates[0].outside_share,
              DoubleNear(1 - inside / 1000, 1e-12));
  EXPECT_THAT(RunPolicy(trained, {0, 1e6}), FailsWith(kOutOfRange, "row 1"));
}

TEST(SimulationTest, NamesTheStateWhereAPathFails) {
  const TrainedModel trained =
      Trained(R"(state { name: "x" next: "2 * x" min: 1 max: 2 } reward: "1" discount: 0.01)");
  EXPECT_THAT(RunPolicy(trained, {1}, {.steps = 2000}), FailsWith(kInvalidArgument, "x = "));
}

}  // namespace
}  // namespace kerneltd
