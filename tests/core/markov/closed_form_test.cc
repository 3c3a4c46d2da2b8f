#include <gtest/gtest.h>

#include <cmath>
#include <string>
#include <vector>

#include "core/support/normal.h"
#include "tests/support/markov/known_problem.h"

namespace kerneltd {
namespace {

void ExpectRight(const TrainedModel& trained, const std::vector<double>& state, double value) {
  EXPECT_EQ(trained.summary.termination, Termination::kConverged);
  EXPECT_NEAR(trained.Values(state)[0], value, 3 * trained.summary.error_estimate) << state[0];
}

// A step from 0 is negative less than once in a hundred, and from most of the box never.
TEST(ClosedForms, CompoundPoissonThatRarelyLeavesItsBox) {
  const TrainedModel trained = Trained(R"(reward: "x^2" discount: 0.95
      state { name: "x" next: "0.9 * x + 2 * n + sqrt(n) * z" min: 0 max: 40 }
      noise { name: "n" poisson { mean: 0.7 } } noise { name: "z" normal {} })");
  for (const double x : {0, 14, 40}) {
    const double gap = x - 14;
    ExpectRight(trained, {x}, 3920 + 28 * gap / 0.145 + (gap * gap + 66.5) / (1 - 0.95 * 0.81));
  }
}

TEST(ClosedForms, LongWalkFromTheEndsOfAWideBox) {
  const TrainedModel trained = Trained(R"(state { name: "x" next: "x + z" min: -500 max: 500 }
      noise { name: "z" normal {} } reward: "x^2" discount: 1 horizon: 200)");
  for (const double x : {-500, 0, 500}) ExpectRight(trained, {x}, 200 * x * x + 19'900);
}

// The squared distance, less 0.045 a step, is a martingale.
TEST(ClosedForms, ExitFromADisc) {
  const TrainedModel trained = Trained(R"(state { name: "x" next: "x + 0.15 * z" min: -1 max: 1 }
      state { name: "y" next: "y + 0.15 * w" min: -1 max: 1 }
      noise { name: "z" normal {} } noise { name: "w" normal {} } reward: "-0.045" discount: 1
      terminal_when: "x^2 + y^2 >= 1" terminal_value: "x^2 + y^2")",
                                       {.tolerance = 3e-4});
  ExpectRight(trained, {0, 0}, 0);
  ExpectRight(trained, {-0.9, 0.4}, 0.97);
}

TEST(ClosedForms, ExitPastWhichAStepHasNoValue) {
  const TrainedModel trained = Trained(R"(noise { name: "z" normal {} }
      state { name: "x" next: 'x + 0.2 * z + 0 * sqrt(1 - x^2)' min: -1 max: 1 }
      reward: "-0.04" discount: 1 terminal_when: "abs(x) > 1" terminal_value: "x^2")");
  for (const double x : {0.0, 0.9}) ExpectRight(trained, {x}, x * x);
}

TEST(ClosedForms, DigitalOnTheWorseOfTwo) {
  const TrainedModel trained = Trained(R"(state { name: "a" next: "a + z" min: -1 max: 1 }
      state { name: "b" next: "b + w" min: -1 max: 1 }
      noise { name: "z" normal {} } noise { name: "w" normal {} }
      reward: "0" discount: 1 horizon: 2 terminal_value: "min(a, b) > 0")");
  ExpectRight(trained, {0, 1}, NormalCdf(std::sqrt(0.5)) / 2);
}

TEST(ClosedForms, QuadraticInThreeWalks) {
  std::string problem = "reward: 'a^2 + b * c' discount: 0.9 ";
  for (const std::string name : {"a", "b", "c"}) {
    problem += "state { name: '" + name + "' next: '" + name + " + 0.2 * z" + name +
               "' min: -1 max: 1 } noise { name: 'z" + name + "' normal {} } ";
  }
  ExpectRight(Trained(problem), {1, 1, 1}, 20 + 0.04 * 90);
}

// The process stays at an end of its range that is not a round number.
TEST(ClosedForms, DriftUpToACap) {
  const TrainedModel trained = Trained(R"(reward: "x" discount: 0.99
      state { name: "x" next: 'min(x + 0.03, 7.77)' min: 0 max: 7.77 })",
                                       {.samples = 1'100});
  EXPECT_NEAR(trained.Values({7.77})[0], 777, 0.5);
}

}  // namespace
}  // namespace kerneltd
