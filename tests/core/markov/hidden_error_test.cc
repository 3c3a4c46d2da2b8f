#include <gtest/gtest.h>

#include <cmath>
#include <string>

#include "core/markov/formula_process.h"
#include "tests/support/markov/known_problem.h"
#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

TrainedModel Trained(const std::string& text, const SolverOptions& options) {
  return Must(TrainModel(Must(MarkovFromText(text)), options));
}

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

TEST(RareEvents, AreNotSoughtInACommonComparison) {
  const MarkovProblem problem = Must(MarkovFromText(kWandering + "cost: 'u < 0.1 * exp(x)'"));
  EXPECT_EQ(Must(FormulaProcess::Create(problem)).shape().noise_size, 2);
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

TEST(ErrorEstimate, CoversValuesOnAJump) {
  const TrainedModel trained = Trained(R"(state { name: "x" next: "x - action" min: 0 max: 10 }
      actions { name: "wait" } actions { name: "take" allowed_when: "x >= 1" }
      reward: "action" discount: 0.9)",
                                       {.samples = 30'000});
  for (int x = 0; x <= 10; ++x) ExpectHonest(trained, x, 10 * (1 - std::pow(0.9, x)));
  EXPECT_NEAR(trained.Values({5.5})[0], 10 * (1 - std::pow(0.9, 5)), 1e-3);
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
