// Problems whose values change within a small part of the box.

#include <gtest/gtest.h>

#include <cmath>
#include <string>
#include <utility>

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

constexpr double kRootPi = 1.772453850905516;

struct InADraw {
  std::string reward;
  double mean = 0;
};

TEST(ANarrowFeature, IsFoundInADraw) {
  const double state = 0.37;
  const double peak = NormalDensity(state) * kRootPi / 5;
  const InADraw cases[] = {
      {"100 * exp(-((z - 0.37) / 0.002)^2)", peak},
      {"100 * exp(-((z - x) / 0.002)^2)", peak},
      {"100 * exp(-250000 * (z * z - 0.74 * z + 0.1369))", peak},
      {"100 * 2^(-((z - x) / 0.002)^2)", peak / std::sqrt(std::log(2))},
      {"1e4 / (1 + ((z - x) / 1e-5)^2)", NormalDensity(state) * kRootPi * kRootPi / 10},
      {"100 * (tanh((z - x) / 1e-4) - tanh((z - x - 1e-4) / 1e-4))", NormalDensity(state) / 50},
      {"sin(20 * pi * normal_cdf(z)) > x", std::acos(state) / (kRootPi * kRootPi)},
      {"(z - x) * (z - x - 0.1) * (z - x - 0.2) > 0",
       NormalCdf(0.47) - NormalCdf(0.37) + NormalCdf(-0.57)},
      {"1e4 * ((z - 0.3)^2 + (w + 0.4)^2 < 1e-4)", std::exp(-0.125) / 2}};
  for (const auto& [reward, mean] : cases) {
    const TrainedModel trained =
        Trained(OneVariable("x", "1") +
                "noise { name: 'w' normal {} } discount: 0.5 reward: '1 + (" + reward + ")'");
    EXPECT_NEAR(trained.Values({state})[0], 2 * (1 + mean), 5e-4) << reward;
  }
}

TEST(ANarrowFeature, IsFoundWhateverItsCentreIsTheZeroOf) {
  const std::string rest = "discount: 0.9 reward: '1 + 100 * exp(-1e6 * log(x / 1.7)^2)'";
  const TrainedModel trained = Trained(OneVariable("exp(z)", "5") + rest);
  EXPECT_NEAR(trained.Values({1})[0], 10 + 0.9 * kRootPi * NormalDensity(std::log(1.7)), 1e-3);
}

TEST(ANarrowFeature, IsInTheEstimateIfItLiesAcrossTwoVariables) {
  for (const auto& [shape, area] : {std::pair<std::string, double>{"abs(d) < 1e-6", 2e-6},
                                    {"exp(-(d / 1e-6)^2)", kRootPi * 1e-6}}) {
    const std::string problem =
        R"(discount: 0.9 definitions { name: "d" formula: "x - 0.7 * y - 0.1234" }
        state { name: "x" next: "u" min: 0 max: 1 } noise { name: "u" uniform {} }
        state { name: "y" next: "v" min: 0 max: 1 } noise { name: "v" uniform {} })";
    const TrainedModel trained =
        Trained(problem + "reward: '1 + 1e4 * (" + shape + ")'", {.samples = 20'000});
    EXPECT_NE(trained.summary.termination, Termination::kConverged) << shape;
    EXPECT_NEAR(trained.Values({0.9, 0.1})[0], 10 + 9e4 * area, trained.summary.error_estimate);
  }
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
