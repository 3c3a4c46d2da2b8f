#include <gtest/gtest.h>

#include <cmath>
#include <numbers>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/support/normal.h"
#include "tests/support/markov/known_problem.h"
#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

void ExpectHonest(const TrainedModel& trained, double state, double value) {
  EXPECT_NEAR(trained.Values({state})[0], value, 3 * trained.summary.error_estimate) << state;
}

const std::string kWandering = R"(state { name: "x" next: "0.5 * x + z" min: -3 max: 3 }
    noise { name: "z" normal {} } noise { name: "u" uniform {} } discount: 0.9 )";

// From 0, tanh(x) has a mean of 0 at every step.
TEST(RareEvents, CountInACostHoweverTheyAreWritten) {
  for (const std::string cost :
       {"1 + 1e5 * (u < 1e-5 * (2 + tanh(x)))", "1 + 1e8 * (1e8 * (1 - u) < 2 + tanh(x))",
        "1 + 5e3 * (u < 1e-4 * (2 + tanh(x))) + 5e7 * (u < 1e-8 * (2 + tanh(x)))"}) {
    SCOPED_TRACE(cost);
    const TrainedModel trained = Trained(kWandering + "cost: '" + cost + "'", {.tolerance = 0.1});
    EXPECT_NEAR(trained.Values({0})[0], 30, 0.1);
    ExpectHonest(trained, 0, 30);
  }
}

TEST(RareEvents, CountInTheNextStateAndInSeveralDraws) {
  const TrainedModel trained = Trained(kWandering + R"(noise { name: "v" uniform {} }
      state { name: "failed" next: 'u < 1e-6 * (2 + tanh(x))' min: 0 max: 1 integer: true }
      cost: '1e6 * failed + 1e5 * (v < 1e-5 * (2 - tanh(x)))' )",
                                       {.tolerance = 1});
  EXPECT_NEAR(trained.Values({0, 0})[0], 18 + 20, 1);
}

TEST(RareEvents, CountInATailABandOrACoincidence) {
  const std::pair<std::string, double> costs[] = {
      {"1 + 1e7 * max(w - 5, 0)", 10 + 1e8 * (NormalDensity(5) - 5 * NormalCdf(-5))},
      {"1 + 1e5 * (z + w > 6)", 10 + 1e6 * NormalCdf(-6 / std::sqrt(2))},
      {"1 + 1e7 * (w^3 > 125)", 10 + 1e8 * NormalCdf(-5)},
      {"exp(3 * w - 4.5)", 10},
      {"1 + 1e5 * (abs(u - 0.5 - 0.3 * tanh(x)) < 1e-5)", 30},
      {"1 + 1e5 * (u > 0.3 && u < 0.3 + 1e-5 * (2 + tanh(x)))", 30},
      {"1 + 1e4 * (u < 0.005 * (2 + tanh(x))) * (w > 2)", 10 + 1e3 * NormalCdf(-2)}};
  for (const auto& [cost, value] : costs) {
    SCOPED_TRACE(cost);
    const TrainedModel trained = Trained(
        kWandering + "noise { name: 'w' normal {} } cost: '" + cost + "'", {.tolerance = 0.05});
    EXPECT_NEAR(trained.Values({0})[0], value, 0.05);
    ExpectHonest(trained, 0, value);
  }
}

TEST(RareEvents, CountWhenTheyAreTooManyToList) {
  const std::pair<std::string, std::string> kinds[] = {
      {"uniform {}", "(u# < 1e-6 * (2 + tanh(x)))"},
      {"discrete { values: [0, 1, 2] probabilities: [0.499999, 2e-6, 0.499999] }", "(u# == 1)"},
      {"poisson { mean: 2e-6 }", "u#"}};
  for (const auto& [law, event] : kinds) {
    SCOPED_TRACE(law);
    std::string noise;
    std::string cost = "1";
    for (int i = 0; i < 10; ++i) {
      absl::StrAppend(&noise, "noise { name: 'u", i, "' ", law, " } ");
      absl::StrAppend(&cost, " + 1e5 * ", absl::StrReplaceAll(event, {{"#", absl::StrCat(i)}}));
    }
    const TrainedModel trained =
        Trained(kWandering + noise + "cost: '" + cost + "'", {.tolerance = 3});
    EXPECT_NEAR(trained.Values({0})[0], 30, 3);
    ExpectHonest(trained, 0, 30);
  }
}

// Each chance is for x = 0.5, with u uniform and z normal.
TEST(Comparisons, AreIntegratedExactly) {
  const std::pair<std::string, double> chances[] = {
      {"u < x", 0.5},
      {"u < x - 1", 0},
      {"3 - 4 * u >= x", 0.625},
      {"-log(u) / 2 > x", std::exp(-1)},
      {"x / (u - 0.25) < 1", 0.5},
      {"sqrt(u) < x", 0.25},
      {"exp(z) < x", NormalCdf(std::log(0.5))},
      {"normal_cdf(z) < x / 100", 0.005},
      {"normal_cdf(2 * z) < x + 1", 1},
      {"normal_cdf(2 * z) < x - 1", 0},
      {"sin(pi * u) > x", 2.0 / 3},
      {"(u - 0.3)^2 < 1e-6 * x^2", 1e-3},
      {"sign(z + x)", 1 - 2 * NormalCdf(-0.5)},
      {"floor(3 * u)", 1},
      {"ceil(6 * u) == 6", 1.0 / 6},
      {"round(0.3 + z) > x", NormalCdf(-0.2)},
      {"floor(max(0, 2.5 - 1e4 * abs(u - 0.3)))", 4e-4},
      {"min(floor(-log(u)), 2)", std::exp(-1) + std::exp(-2)},
      {"z < floor(2 * u)", (0.5 + NormalCdf(1)) / 2},
      {"z^2 > x", 2 * NormalCdf(-std::sqrt(0.5))},
      {"clamp(2 * u, 0.1, 1.5) < x", 0.25},
      {"u < (z > 1 ? x : 0.1)", 0.1 + 0.4 * NormalCdf(-1)},
      {"(u < 0.2 ? z : 2 * z) > x", 0.2 * NormalCdf(-0.5) + 0.8 * NormalCdf(-0.25)}};
  for (const auto& [event, chance] : chances) {
    const TrainedModel trained = Trained(R"(state { name: "x" next: "x" min: 0.5 max: 0.5 }
        noise { name: "z" normal {} } noise { name: "u" uniform {} } discount: 0 reward: ')" +
                                             event + "'",
                                         {});
    EXPECT_NEAR(trained.Values({0.5})[0], chance, 1e-12) << event;
  }
}

TEST(Roundings, MayHaveManyJumpsOrReadTheState) {
  const std::pair<std::string, double> costs[] = {{"floor(200 * u) / 199", 5},
                                                  {"floor(x + u) - x + 1", 10},
                                                  {"floor(u < 0.5 ? u : 2 + 4 * u)", 22.5}};
  for (const auto& [cost, value] : costs) {
    const TrainedModel trained = Trained(kWandering + "cost: '" + cost + "'", {.tolerance = 0.05});
    EXPECT_NEAR(trained.Values({0})[0], value, 0.05) << cost;
  }
}

// A bond under Vasicek's short rate, whose discount factor passes 1 only along a few paths.
TEST(Edges, AreRightInACornerThatFewPathsLeave) {
  const TrainedModel trained = Trained(R"(noise { name: "z" normal {} }
      state { name: "r" next: "r + 0.025 * (0.03 - r) + 0.005 * z" min: 0 max: 0.08 }
      state { name: "b" next: 'b * exp(-r / 4)' min: 0.5 max: 1 }
      reward: "0" discount: 1 horizon: 20 terminal_value: "b")",
                                       {});
  double exponent = 0;
  for (int step = 0; step < 20; ++step) {
    const double reverted = 1 - std::pow(0.975, step);
    exponent += std::pow(0.05 * reverted, 2) / 2 - 0.03 * reverted / 4;
  }
  EXPECT_NEAR(trained.Values({0, 1})[0], std::exp(exponent), 3e-5);
}

TEST(Edges, AreRightFarFromTheHorizon) {
  const TrainedModel trained = Trained(R"(state { name: "x" next: "x + z" min: -5 max: 5 }
      noise { name: "z" normal {} } reward: "0" discount: 1 horizon: 30 terminal_value: "x^2")",
                                       {});
  for (double x : {-5, 0, 5}) EXPECT_NEAR(trained.Values({x})[0], x * x + 30, 1e-3) << x;
}

// Zero is over six deviations from the box. The series is that of E[log(1 + sqrt(10) * z / x)].
TEST(Edges, NeedNoValueWhereTheProcessAlmostNeverGoes) {
  const TrainedModel trained = Trained(R"(state { name: "x" next: "x + 0.5 * z" min: 20 max: 30 }
      noise { name: "z" normal {} } terminal_value: 'log(x)' reward: "0" discount: 1 horizon: 40)",
                                       {});
  EXPECT_NEAR(trained.Values({25})[0], std::log(25) - 0.016 / 2 - 0.75 * 0.016 * 0.016, 1e-4);
}

// The sum of four dice has a mean of 14 and a variance of 35 / 3.
TEST(Roundings, AreListedInSeveralDraws) {
  const TrainedModel trained = Trained(R"(reward: "x^2" discount: 0.5
      state { name: "x" min: 0 max: 50
              next: 'x / 2 + ceil(6 * a) + ceil(6 * b) + ceil(6 * c) + ceil(6 * d)' }
      noise { name: "a" uniform {} } noise { name: "b" uniform {} }
      noise { name: "c" uniform {} } noise { name: "d" uniform {} })",
                                       {});
  EXPECT_NEAR(trained.Values({28})[0], 2 * 28 * 28 + 35.0 / 3 / 0.875, 0.01);
}

TEST(WideCounts, AreRightUnitByUnitAtEitherEnd) {
  const TrainedModel emptying = Trained(R"(cost: "k > 0" discount: 0.9
      state { name: "k" next: 'max(k - 1, 0)' min: 0 max: 1e6 integer: true })",
                                        {});
  const TrainedModel filling = Trained(R"(cost: "k < 1e8" discount: 0.9
      state { name: "k" next: 'min(k + 1, 1e8)' min: 0 max: 1e8 integer: true })",
                                       {});
  for (double left : {0, 1, 5, 100, 500'000}) {
    EXPECT_NEAR(emptying.Values({left})[0], 10 * (1 - std::pow(0.9, left)), 1e-3) << left;
    EXPECT_NEAR(filling.Values({1e8 - left})[0], 10 * (1 - std::pow(0.9, left)), 1e-3) << left;
  }
}

TEST(Jumps, AreExactAtRoundNumbers) {
  const TrainedModel trained = Trained(R"(state { name: "x" next: "x - action" min: 0 max: 10 }
      actions { name: "wait" } actions { name: "take" allowed_when: "x >= 1" }
      reward: "action" discount: 0.9)",
                                       {.samples = 30'000});
  for (int x = 0; x <= 10; ++x) {
    EXPECT_NEAR(trained.Values({1.0 * x})[0], 10 * (1 - std::pow(0.9, x)), 1e-3) << x;
  }
  EXPECT_NEAR(trained.Values({5.5})[0], 10 * (1 - std::pow(0.9, 5)), 1e-3);
}

TEST(ErrorEstimate, CoversJumpsAwayFromRoundNumbers) {
  const TrainedModel trained = Trained(R"(state { name: "x" next: "x * 0.7" min: 0 max: 10 }
      reward: "x > pi" discount: 0.9)",
                                       {});
  ExpectHonest(trained, std::numbers::pi / 0.7 - 1e-9, 1);
  ExpectHonest(trained, std::numbers::pi / 0.7 + 1e-9, 1.9);
  EXPECT_NEAR(trained.Values({5})[0], 1.9, 1e-4);
}

TEST(ErrorEstimate, CoversTheEndOfAWideCountInARoughModel) {
  const TrainedModel trained = Trained(R"(cost: "k > 0" discount: 0.9
      state { name: "k" next: 'max(k - 1, 0)' min: 0 max: 1e6 integer: true })",
                                       {.samples = 2'000});
  for (int k : {0, 1, 5, 100, 500'000}) ExpectHonest(trained, k, 10 * (1 - std::pow(0.9, k)));
}

TEST(ErrorEstimate, PassesOverARoundNumberWhereAFormulaHasNoValue) {
  const TrainedModel trained = Trained(R"(state { name: "x" next: "x" min: -1 max: 2.1 }
      reward: "sin(x) / x" discount: 0.5)",
                                       {});
  EXPECT_NEAR(trained.Values({1})[0], 2 * std::sin(1), 1e-3);
}

}  // namespace
}  // namespace kerneltd
