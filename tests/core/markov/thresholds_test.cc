#include <gtest/gtest.h>

#include <cmath>
#include <string>
#include <vector>

#include "core/markov/query/branch_indicators.h"
#include "core/support/normal.h"
#include "tests/support/markov/known_problem.h"
#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

std::string Switching(const std::string& drift) {
  return "state { name: 'x' min: -3 max: 3 next: '(" + drift +
         ") + z' } noise { name: 'z' normal {} } reward: 'x' discount: 0.9 ";
}

// What a drift of -1 above a threshold of 0, and of 1 below it, adds to the value below it.
const double kGainBelow = 0.9 / (1 + 0.9 * (NormalCdf(1) - NormalCdf(-1)));

TEST(AThreshold, IsExactInTheStep) {
  for (const std::string drift : {"x > 0 ? -1 : 1", "(x <= 0) - (x > 0)", "1 - 2 * max(sign(x), 0)",
                                  "x > 0 ? 0 * sqrt(x) - 1 : 1"}) {
    const TrainedModel trained = Trained(Switching(drift));
    EXPECT_EQ(trained.summary.termination, Termination::kConverged);
    EXPECT_NEAR(trained.Values({0})[0], kGainBelow, 1e-4);
    EXPECT_NEAR(trained.Values({1e-9})[0], -kGainBelow, 1e-4);
  }
}

// By Sparre Andersen's theorem, a symmetric walk stays positive for n steps with a chance of
// C(2n, n) / 4^n.
TEST(AThreshold, IsExactAtABarrier) {
  const TrainedModel trained = Trained(R"(state { name: "x" next: "x + z + 1" min: -3 max: 3 }
      state { name: "alive" next: "alive && x > t" min: 0 max: 1 integer: true }
      noise { name: "z" normal {} } reward: "0" discount: 1 horizon: 11 terminal_value: "alive")");
  EXPECT_NEAR(trained.Values({1e-9, 1})[0], 184'756 / std::pow(4, 10), 1e-4);
  EXPECT_NEAR(trained.Values({0, 1})[0], 0, 1e-4);
  EXPECT_NEAR(trained.Values({8 + 1e-9, 1}, 8)[0], 3.0 / 8, 1e-4);
}

// From y, uniform draws take exp(1 - y) steps to pass 1.
TEST(AThreshold, IsExactAtAnExitThatTheStateDecides) {
  const TrainedModel trained = Trained(R"(state { name: "sum" next: "sum + last" min: 0 max: 1 }
      state { name: "last" next: "u" min: 0 max: 1 } noise { name: "u" uniform {} }
      reward: "1" discount: 1 terminal_when: "sum > 1")",
                                       {.tolerance = 2e-3});
  EXPECT_NEAR(trained.Values({0.5, 0.4999})[0], 2, 2e-3);
  EXPECT_NEAR(trained.Values({0.5, 0.5001})[0], 1, 2e-3);
  EXPECT_NEAR(trained.Values({0.1, 0.1})[0], 1 + std::exp(0.8), 2e-3);
}

TEST(AThreshold, MayReadTheAction) {
  const TrainedModel trained =
      Trained(Switching("x + action > 1 ? -1 : 1") + "actions { name: 'a' value: 1 }");
  EXPECT_NEAR(trained.Values({1e-9})[0], -kGainBelow, 1e-4);
}

// The second action is never the best, but any overshoot at its jump would make it look so.
TEST(AThreshold, LeavesNoOvershootBesideIt) {
  const TrainedModel trained = Trained(R"(reward: "1 - 0.01 * action" terminal_value: "x"
      state { name: "x" next: '0.01 * z - (x + action > 1.3)' min: -1 max: 1 }
      noise { name: "z" normal {} } actions { name: "a" } actions { name: "b" }
      discount: 1 horizon: 1)");
  std::vector<double> states(2'000);
  for (size_t i = 0; i < states.size(); ++i) states[i] = 0.29 + 1e-5 * static_cast<double>(i);
  EXPECT_THAT(trained.Values(states), testing::Each(testing::DoubleNear(1, 1e-6)));
}

// Models in file format 2 depend on which comparisons are sides, and on their order.
TEST(BranchIndicators, AreTheComparisonsOfTheStateInTheOrderWritten) {
  const MarkovProblem problem =
      Must(MarkovFromText(Switching("(x > 2) + (x < 0) + (x >= 0) + (z > x) + (x <= 1)")));
  Columns state(1, 2);
  state[0][0] = 3;
  state[0][1] = 0.5;
  const Columns indicators = BranchIndicatorsOf(problem.programs()).Run(state);
  EXPECT_THAT(std::vector(indicators.all().begin(), indicators.all().end()),
              testing::ElementsAre(1, 0, 0, 0, 0, 1));

  const std::string five = "(x > 1) + (x > 2) + (x > 3) + (x > 4) + (x > 5)";
  EXPECT_EQ(BranchIndicatorsOf(Must(MarkovFromText(Switching(five))).programs()).output_count(), 0);
}

TEST(BranchIndicators, AreKeptIfThoseOfARunningMaximumWouldBeTooMany) {
  const MarkovProblem problem =
      Must(MarkovFromText(Switching("(x > 1) + (x > 2) + (x > 3)") +
                          "state { name: 'm' min: 0 max: 3 next: 'max(m, z)' } horizon: 2 "
                          "terminal_value: '(m > 1) + (m > 2)'"));
  EXPECT_EQ(BranchIndicatorsOf(problem.programs()).output_count(), 3);
}

}  // namespace
}  // namespace kerneltd
