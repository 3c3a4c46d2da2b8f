// Problems whose values change within a small part of the box.

#include <gtest/gtest.h>

#include <cmath>
#include <string>

#include "core/support/normal.h"
#include "tests/support/markov/known_problem.h"

namespace kerneltd {
namespace {

std::string OneVariable(const std::string& next, const std::string& high) {
  return "state { name: 'x' min: 0 max: " + high + " next: '" + next +
         "' } noise { name: 'z' normal {} } ";
}

// The chance that a centred normal draw is within `half_width` of zero.
double Within(double half_width, double deviation) {
  return 2 * NormalCdf(half_width / deviation) - 1;
}

TEST(ANarrowFeature, IsFoundAsABandInAReward) {
  const TrainedModel trained = Trained(OneVariable("x + 0.02 * z", "100") +
                                       "reward: '1 + (x > 61.2 && x < 61.3)' discount: 0.5");
  double expected = 3;
  for (int step = 1; step < 40; ++step) {
    expected += std::pow(0.5, step) * Within(0.05, 0.02 * std::sqrt(step));
  }
  EXPECT_NEAR(trained.Values({61.25})[0], expected, 2e-3);
}

TEST(ANarrowFeature, IsFoundWhereADriftLeadsToIt) {
  const TrainedModel trained =
      Trained(OneVariable("x + 7 + 0.05 * z", "200") +
              "reward: '0' discount: 1 horizon: 2 terminal_value: '1 + exp(-50 * (x - 103)^2)'");
  EXPECT_NEAR(trained.Values({89})[0], 1 + 1 / std::sqrt(1.5), 2e-3);
}

TEST(ANarrowFeature, IsFoundOnOneDate) {
  const TrainedModel trained =
      Trained(OneVariable("x + 0.05 * z", "100") +
              "reward: '1 + (t == 2) * (abs(x - 61.3) < 0.1)' discount: 1 horizon: 8");
  EXPECT_NEAR(trained.Values({61.3})[0], 8 + Within(0.1, 0.05 * std::sqrt(2)), 5e-3);
}

TEST(ANarrowFeature, IsFoundInAWideInteger) {
  const TrainedModel trained = Trained(R"(
      state { name: "n" min: 0 max: 1e6 next: "n + k" integer: true }
      noise { name: "k" discrete { values: [-1, 1] } }
      reward: '1 + (n == 4321)' discount: 0.9)");
  EXPECT_NEAR(trained.Values({4321})[0], 10 + 1 / std::sqrt(1 - 0.81), 1e-3);
}

TEST(ANarrowFeature, IsNotTakenForDivergenceIfNothingElsePays) {
  const TrainedModel trained = Trained(R"(
      state { name: "n" min: 0 max: 1e6 next: "n + k" integer: true }
      noise { name: "k" discrete { values: [-1, 1] } }
      reward: "n == 4321" discount: 0.5)");
  EXPECT_NEAR(trained.Values({4321})[0], 1 / std::sqrt(0.75), 1e-4);
}

// The logarithm of capital is an autoregression, so each step's expected output is known.
TEST(ASteepEnd, IsResolved) {
  const TrainedModel trained =
      Trained(OneVariable("x^0.3 * exp(0.1 * z)", "2") + "reward: 'x' discount: 0.9");
  EXPECT_EQ(trained.summary.termination, Termination::kConverged);
  EXPECT_NEAR(trained.Values({0})[0], 0, 1e-3);
  for (const double capital : {1e-6, 1e-4, 1e-2, 1.0}) {
    double expected = 0;
    double variance = 0;
    for (int step = 0; step < 200; ++step) {
      expected +=
          std::pow(0.9, step) * std::pow(capital, std::pow(0.3, step)) * std::exp(variance / 2);
      variance = 0.09 * variance + 0.01;
    }
    EXPECT_NEAR(trained.Values({capital})[0], expected, 5e-3) << capital;
  }
}

TEST(AnEquality, HoldsAtItsPointAlone) {
  const TrainedModel trained =
      Trained(OneVariable("x == 0 ? 0 : max(x + z, 0)", "10") +
              "reward: '0' discount: 1 horizon: 2 terminal_value: 'x > 0'");
  EXPECT_EQ(trained.summary.termination, Termination::kConverged);
  EXPECT_NEAR(trained.Values({0})[0], 0, 1e-6);
  // Two steps of a symmetric walk stay above their start with a chance of 3 in 8.
  EXPECT_NEAR(trained.Values({1e-12})[0], 0.375, 1e-3);
}

}  // namespace
}  // namespace kerneltd
