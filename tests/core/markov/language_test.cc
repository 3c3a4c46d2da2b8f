// Tables, laws, discounts that vary, the long-run average and periodic variables.

#include <gtest/gtest.h>

#include <cmath>
#include <numbers>
#include <string>
#include <tuple>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/formula/quantiles.h"
#include "core/markov/problem/markov_spec.h"
#include "core/support/normal.h"
#include "tests/support/markov/known_problem.h"
#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

using std::numbers::egamma;
using std::numbers::pi;
using testing::DoubleNear;
using testing::ElementsAre;

constexpr auto kInvalid = absl::StatusCode::kInvalidArgument;

// A problem in JSON, of one step from a state n of 0, 1 or 2.
std::string OneStep(const std::string& members) {
  return absl::StrCat(
      R"({"state": [{"name": "n", "next": "n", "min": 0, "max": 2, "integer": true}],
      "tables": {"v": [1, 2, 4], "long": [[1, 0, 0, 0, 0, 0, 0, 0, 0], [0.5, 0, 0, 0, 0, 0, 0, 0, 0.5]],
                 "M": [[0.5, 0.5, 0], [0.2, 0.3, 0.5], [0, 0, 1]]},
      "discount": 1, "horizon": 1, )",
      members, "}");
}

std::string Paying(const std::string& reward, const std::string& law = "normal(0, 1)") {
  return OneStep(absl::StrCat(R"("reward": ")", reward, R"(", "noise": [{"name": "d", "law": ")",
                              law, R"("}])"));
}

absl::Status FaultOf(const std::string& text, const SolverOptions& options = {}) {
  const absl::StatusOr<MarkovProblem> problem = MarkovFromText(text);
  return problem.ok() ? TrainModel(*problem, options).status() : problem.status();
}

TEST(Formulas, HaveTablesAndSpecialFunctions) {
  for (const auto& [formula, value] : std::vector<std::pair<std::string, double>>{
           {"v[2 - n] + M[n, 2] + M[n][0]", 2.7},
           {"interp(3 * n, v, M[n]) + interp(9 * n, v, v) + interp(-n, v, v)", 5.4},
           {"n != 0 && d < 1 / n - 1", 0.5},
           {"normal_pdf(n)", NormalDensity(1)},
           {"normal_quantile(0.965 + n / 100)", 1.959963984540054},
           {"1e20 * log1p(1e-20 * n)", 1},
           {"lgamma(4 + n)", std::log(24)},
           {"atan2(n, -n)", 0.75 * pi}}) {
    EXPECT_NEAR(Trained(Paying(formula)).Values({1})[0], value, 1e-12) << formula;
  }
}

TEST(Formulas, NameWhatIsWrongWithATableOrALaw) {
  for (const auto& [text, fault] : std::vector<std::pair<std::string, std::string>>{
           {Paying("v[n + 1]"),
            "where n = 2, t = 0; there an index of v is 3, but it must be a whole number from 0 to "
            "2"},
           {Paying("max(d - v[n + 1], 0)"), "an index of v is 3"},
           {Paying("M[0, n / 2]"), "an index of M is 0.5"},
           {Paying("v[3]"), "this index of v must be a whole number from 0 to 2"},
           {Paying("M[n]"), "the table M takes 2 indexes, not 1"},
           {Paying("v(n)"), "v is a table"},
           {Paying("max(v, 1)"), "max takes numbers, not a list"},
           {Paying("interp(n, M[0], v)"), "each number above the last"},
           {R"({"tables": {"M": [[1, 2], [3]]}})",
            "the length of markov.tables.M[1] is 1, but the first such list has 2"},
           {R"({"tables": {"M": [1, [3]]}})", "markov.tables.M[1] must be a number"},
           {R"({"tables": {"M": []}})", "markov.tables.M is empty"},
           {Paying("d", "cauchy(0, 1)"), "unknown law 'cauchy'"},
           {Paying("d", "gamma(1)"), "the law is gamma(shape, scale)"},
           {Paying("d", "normal(0, -1)"), "its deviation is -1"},
           {Paying("d", "normal(d, 1)"), "markov.noise[0].law depends on the noise 'd'"},
           {Paying("d", "categorical(v)"), "sum to 1"},
           {Paying("d", "bernoulli(n)"), "needs its p to be from 0 to 1, but there it is 2"},
           {Paying("d", "binomial(n / 2, 0.5)"), "needs a whole number of trials"}}) {
    EXPECT_THAT(FaultOf(text), FailsWith(kInvalid, fault));
  }
}

TEST(Formulas, NameTheBoundThatIsNotFinite) {
  for (const auto& [bound, fault] : std::vector<std::pair<std::string, std::string>>{
           {"v[n + 1]",
            "markov.controls[0].max is NaN where n = 2, t = 0; there an index of v is 3"},
           {"1 / n", "markov.controls[0].max is infinite where n = 0, t = 0"},
           {"1 / 0", "markov.controls[0].max is inf, but it must be finite"}}) {
    EXPECT_THAT(
        FaultOf(OneStep(R"("reward": "-u", "controls": [{"name": "u", "min": "0", "max": ")" +
                        bound + R"("}])")),
        FailsWith(kInvalid, fault));
  }
}

TEST(ATerminalValue, ThatIsNeverPaidIsRefusedOnlyForTraining) {
  const std::string endless =
      "state { name: 'x' next: 'x' min: 0 max: 1 } reward: 'x' discount: 0.5 ";
  EXPECT_THAT(TrainModel(Must(MarkovFromText(endless + "terminal_value: 'x'"))),
              FailsWith(kInvalid, "markov.terminal_value is never paid"));
  EXPECT_NEAR(Trained(endless + "terminal_value: '0'").Values({1})[0], 2, 1e-4);
}

TEST(Laws, HaveTheirMomentsWhetherTheirParametersAreConstantOrNot) {
  struct Moments {
    std::string law;
    double mean;
    double variance;
  };
  for (const auto& [law, mean, variance] : std::vector<Moments>{
           {"normal(#, 3 * #)", 2, 36},
           {"lognormal(0, # / 4)", std::exp(0.125), std::exp(0.5) - std::exp(0.25)},
           {"uniform(-#, 2 * #)", 1, 3},
           {"exponential(1 + #)", 1.0 / 3, 1.0 / 9},
           {"gamma(0.1 + # / 5, 3)", 1.5, 4.5},
           {"beta(1 + #, 0.5)", 6.0 / 7, 1.5 / (3.5 * 3.5 * 4.5)},
           {"beta(1 + # / 2, 5)", 2.0 / 7, 10.0 / (49 * 8)},
           {"gumbel(1, #)", 1 + 2 * egamma, 4 * pi * pi / 6},
           {"bernoulli(# / 10)", 0.2, 0.16},
           {"binomial(20 * #, 0.3)", 12, 8.4},
           {"poisson(50 * #)", 100, 100},
           {"geometric(1 / (2 + #))", 3, 12},
           {"categorical(long[min(#, 1)])", 4, 16},
           {"categorical(M[min(#, 1)])", 1.3, 0.61},
           {"categorical(# / 10, 0.3, 0.7 - # / 10)", 1.3, 0.61}}) {
    for (const char* two : {"2", "n"}) {
      const std::string own = absl::StrReplaceAll(law, {{"#", two}});
      EXPECT_NEAR(Trained(Paying("d", own)).Values({2})[0], mean, 2e-5 * mean) << own;
      const double square = variance + mean * mean;
      EXPECT_NEAR(Trained(Paying("d^2", own)).Values({2})[0], square, 1e-4 * square) << own;
    }
  }
}

TEST(Laws, TakeAnyParametersThatMakeOne) {
  // The digamma function's values at 0.3 and 2.3 differ by this.
  constexpr double kMeanLogRest = -1 / 0.3 - 1 / 1.3;
  for (const auto& [law, reward, mean] : std::vector<std::tuple<std::string, std::string, double>>{
           {"categorical(0.9 * #, 0.1, 1 - 0.9 * # - 0.1)", "d", 0.1},
           {"bernoulli(1 - 0.9 * # - 0.1)", "1 + d", 1},
           {"binomial(3, 1 + 3e-16 * #)", "d", 3},
           {"geometric(0.001 / (2 - #))", "d", 999},
           {"beta(1 + #, 0.3)", "log(1 - d)", kMeanLogRest},
           {"beta(1 + #, 0.3)", "log1p(-d)", kMeanLogRest},
           {"beta(1 + #, 0.3)", "log(abs(d - 1))", kMeanLogRest}}) {
    for (const char* one : {"1", "min(n, 1)"}) {
      const std::string own = absl::StrReplaceAll(law, {{"#", one}});
      EXPECT_NEAR(Trained(Paying(reward, own)).Values({1})[0] / mean, 1, 2e-5) << own << reward;
    }
  }
}

TEST(Laws, DrawEachCountWithItsChance) {
  const Tables tables;
  for (const CountLaw& law : {CountLaw{Operation::kBinomial, 30, 0.02, tables},
                              CountLaw{Operation::kBinomial, 7, 0.9, tables},
                              CountLaw{Operation::kPoisson, 0.01, 0, tables},
                              CountLaw{Operation::kPoisson, 400, 0, tables},
                              CountLaw{Operation::kGeometric, 0.3, 0, tables}}) {
    std::vector<double> outcomes;
    std::vector<double> chances;
    ASSERT_TRUE(law.List({-8, 8}, 1000, outcomes, chances));
    for (double score = -5.9; score < 6; score += 0.1) {
      size_t index = 0;
      for (double below = chances[0]; below < NormalCdf(score);) below += chances[++index];
      ASSERT_EQ(law.At(score), outcomes[index]) << law.first << " at " << score;
    }
  }
}

TEST(Laws, WithConstantParametersAreTheTypedForms) {
  const MarkovProblem problem = Must(MarkovFromText(Paying("d", "poisson(v[2])")));
  EXPECT_EQ(std::get<PoissonNoise>(problem.spec().noise[0].distribution).mean, 4);
}

TEST(Laws, AndTablesServeTheRegressionToo) {
  const TrainedModel trained =
      Trained(Paying("v[n] * d", "gamma(1 + n, 2)"), {.method = Method::kLeastSquaresTd});
  EXPECT_NEAR(trained.Values({2})[0], 24, 0.05);
}

TEST(AnAction, IsNamedOnlyInAComparison) {
  const auto paying = [](const std::string& reward) {
    return OneStep(R"("actions": [{"name": "rest"}, {"name": "go on", "value": 7}], "reward": ")" +
                   reward + "\"");
  };
  EXPECT_EQ(Trained(paying("2 * (action != rest) + (action == 'go on')")).Values({0})[0], 3);
  EXPECT_THAT(FaultOf(paying("rest ? 1 : 0")), FailsWith(kInvalid, "write action == 'rest'"));
  EXPECT_THAT(FaultOf(paying("action == 'go'")), FailsWith(kInvalid, "no action has it"));
}

TEST(ADiscount, MayReadTheStateAndTheAction) {
  const std::string flip = R"(state { name: "s" next: "1 - s" min: 0 max: 1 integer: true }
      actions { name: "slow" } actions { name: "quick" } reward: "1 - 0.05 * action" )";
  const std::string varying = flip + "discount_formula: 's == 0 ? 0.5 : 0.6 + 0.4 * action'";
  // V(0) = 1 + V(1) / 2, and V(1) = 0.95 + V(0).
  EXPECT_THAT(Trained(varying).Values({0, 1}),
              ElementsAre(DoubleNear(2.95, 1e-8), DoubleNear(3.9, 1e-8)));
  EXPECT_THAT(FaultOf(varying, {.method = Method::kOnlineTd}),
              FailsWith(kInvalid, "cannot honour markov.discount_formula"));
  EXPECT_THAT(FaultOf(flip + "discount_formula: '0.5 + s'"), FailsWith(kInvalid, "where s = 1"));
  EXPECT_THAT(FaultOf(flip + "discount_formula: '0.5' discount: 0.5"),
              FailsWith(kInvalid, "keep one"));
  EXPECT_NEAR(Trained(flip + "discount_formula: '1 + s' horizon: 3").Values({1})[0], 5, 1e-12);
  EXPECT_EQ(Must(MarkovFromText(flip + "discount_formula: '1 / 4'")).spec().discount, 0.25);
}

TEST(TheLongRunAverage, SolvesALinearRegulator) {
  const TrainedModel trained = Trained(R"(state { name: "x" next: "x + u + z" min: -3 max: 3 }
      noise { name: "z" normal {} } controls { name: "u" min: "-8" max: "8" }
      cost: "x^2 + u^2" long_run_average: true)");
  // The Riccati equation's root is the golden ratio.
  constexpr double kRoot = std::numbers::phi;
  EXPECT_NEAR(trained.summary.gain.value_or(0), kRoot, 1e-3);
  EXPECT_THAT(trained.Values({0, 2}),
              ElementsAre(DoubleNear(0, 1e-7), DoubleNear(4 * kRoot, 1e-3)));
}

TEST(TheLongRunAverage, MustBeOneFiniteNumber) {
  const auto fault = [](const std::string& next, const std::string& more = "") {
    return FaultOf(absl::StrCat("state { name: 'n' next: '", next, "' min: 0 max: 3 } ",
                                "cost: 'n' long_run_average: true ", more));
  };
  constexpr auto kFailed = absl::StatusCode::kFailedPrecondition;
  EXPECT_THAT(fault("n"), FailsWith(kFailed, "depends on where the process starts"));
  EXPECT_THAT(fault("n + 1"), FailsWith(kFailed, "it is infinite"));
  EXPECT_THAT(fault("0", "horizon: 3"), FailsWith(kInvalid, "for a process that never ends"));
}

TEST(APeriodicVariable, WrapsItsStepsAndItsQueries) {
  const TrainedModel days =
      Trained(R"({"tables": {"pay": [3, 0, 0]}, "reward": "pay[day]", "long_run_average": true,
      "state": [{"name": "day", "next": "day + 1", "min": 0, "max": 3, "integer": true, "periodic": true}]})");
  EXPECT_NEAR(days.summary.gain.value_or(0), 1, 1e-7);
  EXPECT_THAT(days.Values({3, -1}), ElementsAre(DoubleNear(0, 1e-7), DoubleNear(-1, 1e-7)));

  const std::string circle =
      R"(noise { name: "z" normal {} } reward: "cos(2 * pi * x) " discount: 0.9
      state { name: "x" next: "x + 0.1 * z" min: 0 max: 1 periodic: true })";
  const double height = 1 / (1 - 0.9 * std::exp(-0.02 * pi * pi));
  const TrainedModel trained = Trained(circle);
  std::vector<double> values(3);
  std::vector<double> slopes(3);
  Must(trained.model->evaluator()->Evaluate(0, std::vector{1.0, -0.5, 7.25},
                                            {.values = values, .gradients = slopes}));
  EXPECT_THAT(values, ElementsAre(DoubleNear(height, 1e-3), DoubleNear(-height, 1e-3),
                                  DoubleNear(0, 1e-3)));
  EXPECT_THAT(slopes, ElementsAre(DoubleNear(0, 0.02), DoubleNear(0, 0.02),
                                  DoubleNear(-2 * pi * height, 0.02)));
}

}  // namespace
}  // namespace kerneltd
