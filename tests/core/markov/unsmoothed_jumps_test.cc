// Problems in which noise does not always move what a comparison looks at.

#include <gtest/gtest.h>

#include <cmath>
#include <string>

#include "core/support/normal.h"
#include "tests/support/markov/known_problem.h"
#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

constexpr double kBeside = 1e-9;

std::string OneVariable(const std::string& next) {
  return "state { name: 'x' min: 0 max: 3 next: '" + next +
         "' } noise { name: 'z' normal {} } noise { name: 'u' uniform {} } ";
}

TEST(AVariableThatMayStay, KeepsItsJumpAsARunningExtreme) {
  const std::string ending = "reward: '0' discount: 1 horizon: 10 terminal_value: 'x > 1.7'";
  for (const std::string next : {"max(x, z)", "max(z, x)", "z > x ? z : x"}) {
    SCOPED_TRACE(next);
    const TrainedModel trained = Trained(OneVariable(next) + ending);
    EXPECT_NEAR(trained.Values({1.7})[0], 1 - std::pow(NormalCdf(1.7), 10), 1e-6);
    EXPECT_NEAR(trained.Values({1.7 + kBeside})[0], 1, 1e-6);
  }
  const TrainedModel least = Trained(OneVariable("min(x, 3 + z)") + ending);
  EXPECT_NEAR(least.Values({1.7})[0], 0, 1e-6);
  EXPECT_NEAR(least.Values({1.7 + kBeside})[0], std::pow(NormalCdf(1.3), 10), 1e-6);
}

// At the threshold, the first move leaves an even chance for good.
TEST(AVariableThatMayStay, KeepsItsJumpHoweverThePauseIsWritten) {
  for (const std::string next :
       {"u < 0.3 ? x + z : x", "x - (u < 0.3) * z", "x * exp(0.2 * z * (u < 0.3))"}) {
    SCOPED_TRACE(next);
    const TrainedModel trained =
        Trained(OneVariable(next) + "reward: '0' discount: 1 horizon: 4 terminal_value: 'x > 1.1'");
    const double moved = 1 - std::pow(0.7, 4);
    EXPECT_EQ(trained.summary.termination, Termination::kConverged);
    EXPECT_NEAR(trained.Values({1.1})[0], moved / 2, 1e-4);
    EXPECT_NEAR(trained.Values({1.1 + kBeside})[0], 1 - moved / 2, 1e-4);
  }
}

// Waiting earns 1 a step for ever above the threshold. From the threshold, a move is as good as
// any.
TEST(AVariableThatMayStay, KeepsItsJumpUnderAnActionWithNoNoise) {
  const TrainedModel trained = Trained(OneVariable("(1 - action) * x + action * (1.1 + z)") +
                                       R"(actions { name: "wait" } actions { name: "move" }
      reward: "x > 1.1" discount: 0.9)");
  EXPECT_NEAR(trained.Values({1.1 + kBeside})[0], 10, 1e-3);
  EXPECT_NEAR(trained.Values({1.1})[0], 4.5 / 0.55, 1e-3);
}

// Just short of the exit, half the moves end it.
TEST(AVariableThatMayStay, KeepsItsJumpOfAnExit) {
  const TrainedModel trained = Trained(OneVariable("x + (u < 0.3) * z") + R"(reward: "0"
      discount: 1 horizon: 2 terminal_when: "x > 1.1" terminal_value: "x <= 1.1")");
  EXPECT_NEAR(trained.Values({1.1})[0], 0.7 * 0.7 + 2 * 0.7 * 0.3 / 2 + 0.3 * 0.3 * 3 / 8, 1e-4);
}

TEST(AVariableThatMayDrift, EchoesItsJumps) {
  const TrainedModel trained =
      Trained(OneVariable("u < 0.5 ? x + 0.37 : z - 9") +
              "reward: '0' discount: 1 horizon: 2 terminal_value: 'x > 1.7'");
  EXPECT_NEAR(trained.Values({0.96 + kBeside})[0], 0.25, 1e-6);
  EXPECT_NEAR(trained.Values({0.96 - kBeside})[0], 0, 1e-6);
}

// Each lot sold earns 1 on average, and there is time to sell every whole one.
TEST(AStore, IsExactAtItsLotsBesideANoisyPrice) {
  const TrainedModel trained = Trained(R"(state { name: "price" next: "0.5 * price" min: -1 max: 1 }
      state { name: "stock" next: "stock - action" min: 0 max: 750 } noise { name: "z" normal {} }
      actions { name: "hold" } actions { name: "sell" value: 75 allowed_when: "stock >= 75" }
      reward: "(action > 0) * (1 + z) + price" discount: 1 horizon: 12)",
                                       {.samples = 50'000});
  for (int lots = 0; lots <= 10; ++lots) {
    EXPECT_NEAR(trained.Values({0, 75.0 * lots})[0], lots, 1e-3);
  }
  EXPECT_NEAR(trained.Values({0, 150 - kBeside})[0], 1, 1e-6);
}

}  // namespace
}  // namespace kerneltd
