// What a lattice's summary says, and problems that need its tables, blocks and tails.

#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <string>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "core/markov/audit/divergence.h"
#include "core/support/normal.h"
#include "tests/support/markov/known_problem.h"
#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

using testing::ElementsAre;

constexpr auto kFailed = absl::StatusCode::kFailedPrecondition;

const std::string kShrinking = R"(state { name: "x" next: "0.5 * x" min: 0 max: 1 }
    noise { name: "u" uniform {} } discount: 0.9 )";

TEST(TheSummary, SaysWhatWasDone) {
  const TrainingSummary table = Must(TrainModel(KnownProblem::Named("car_rental").problem)).summary;
  EXPECT_EQ(table.options.method, Method::kLatticeTd);
  EXPECT_EQ(table.representation, Representation::kTable);
  EXPECT_THAT(table.lattice_nodes, ElementsAre(21, 21));

  // The value is x / 0.55, whose root mean square over the box is 1 / (0.55 * sqrt(3)).
  const TrainingSummary lattice = Trained(kShrinking + "cost: 'x'").summary;
  EXPECT_EQ(lattice.representation, Representation::kLattice);
  EXPECT_NEAR(lattice.value_scale.value_or(0), 1.05, 0.01);
  EXPECT_NEAR(lattice.options.tolerance.value_or(0), 1.05e-4, 1e-6);

  const Problem wide = KnownProblem::Named("cosine_4").problem;
  EXPECT_EQ(Must(TrainModel(wide, {.tolerance = 1})).summary.representation,
            Representation::kRegression);
  EXPECT_THAT(PlanTraining(wide, {.method = Method::kLatticeTd}),
              FailsWith(absl::StatusCode::kInvalidArgument, "over three state variables"));
}

TEST(ARoughModel, IsPublishedOnlyIfAskedFor) {
  const TrainingSummary rough{.error_estimate = 2, .value_scale = 10};
  EXPECT_THAT(CheckUseful({}, rough), FailsWith(kFailed, "error of about 2 in values of about 10"));
  EXPECT_THAT(CheckUseful({}, rough), FailsWith(kFailed, "To accept it, give solver.tolerance"));
  for (const SolverOptions& asked : {SolverOptions{.samples = 1}, SolverOptions{.tolerance = 1},
                                     SolverOptions{.time_limited = true}}) {
    EXPECT_TRUE(CheckUseful(asked, rough).ok());
  }
  EXPECT_TRUE(CheckUseful({}, {.error_estimate = 1, .value_scale = 10}).ok());
}

TEST(ATail, IsFollowedUntilItIsNegligible) {
  const TrainedModel trained = Trained(kShrinking + "cost: 'u^(-1 / 1.2)'");
  EXPECT_EQ(trained.summary.termination, Termination::kConverged);
  EXPECT_NEAR(trained.Values({0.5})[0], 60, 6e-3);
}

TEST(ATail, FailsTheJobIfItNeverIs) {
  for (const std::string cost :
       {"1 / u", "1 / (1 - u)", "tan(pi * (u - 0.5))", "max(1 / u - 1e5, 0)"}) {
    EXPECT_THAT(TrainModel(Must(MarkovFromText(kShrinking + "cost: '" + cost + "'"))),
                FailsWith(kFailed, "markov.cost has no mean"))
        << cost;
  }
}

TEST(ATail, FailsTheJobThroughTheNextStateToo) {
  const std::string offers = R"(state { name: "x" next: "1 / u" min: 1 max: 100 }
      noise { name: "u" uniform {} } actions { name: "stop" stop_value: "x" }
      actions { name: "go" } reward: "0" discount: 0.95)";
  EXPECT_THAT(TrainModel(Must(MarkovFromText(offers))),
              FailsWith(kFailed, "what the next state pays has no mean"));
}

// One step from s = 0 or 1.
std::string Drawing(const std::string& law, const std::string& members) {
  return R"(state { name: "s" next: "s" min: 0 max: 1 integer: true } discount: 1 horizon: 1
      noise { name: "z" law: ")" +
         law + "\" } " + members;
}

TEST(ATail, OfACountIsFollowedAsFarAsItPays) {
  for (const auto& [law, reward, mean] : std::vector<std::tuple<std::string, std::string, double>>{
           {"geometric(0.2)", "-exp(0.2 * z)", -0.2 / (1 - 0.8 * std::exp(0.2))},
           {"geometric(0.6 - s / 10)", "1.9^z", 10},
           {"poisson(5)", "exp(2 * z)", std::exp(5 * std::expm1(2))},
           {"poisson(10 * s)", "exp(z)", std::exp(10 * std::expm1(1))},
           {"poisson(100)", "exp(-2 * z)", std::exp(100 * std::expm1(-2))},
           {"binomial(200, 0.1)", "4^z", std::pow(1.3, 200)},
           {"binomial(200 * s, 0.9)", "0.25^z", std::pow(0.325, 200)},
           {"bernoulli(1e-18)", "1e18 * z", 1}}) {
    const TrainedModel trained = Trained(Drawing(law, "reward: '" + reward + "'"));
    EXPECT_EQ(trained.summary.termination, Termination::kConverged) << law;
    EXPECT_NEAR(trained.Values({1})[0] / mean, 1, 1e-6) << law;
  }
}

TEST(ATail, IsFollowedFurtherForATighterTolerance) {
  const TrainedModel trained =
      Trained(Drawing("geometric(0.6 - s / 10)", "reward: 'z^2'"), {.tolerance = 1e-9});
  EXPECT_NEAR(trained.Values({1})[0], 3, 1e-9);
}

TEST(ATail, CountsInTheEstimateWhereItIsOutOfReach) {
  const TrainedModel trained =
      Trained(Drawing("geometric(0.5)", "reward: '1.97^z'"), {.tolerance = 1e-6});
  EXPECT_NE(trained.summary.termination, Termination::kConverged);
  EXPECT_NEAR(trained.Values({1})[0], 1 / 0.03, trained.summary.error_estimate);
}

TEST(ATail, FailsTheJobIfAnyStateHasNoMean) {
  for (const auto& [law, reward, side] :
       std::vector<std::array<std::string, 3>>{{"geometric(0.5 + s / 10)", "2^z", "upper"},
                                               {"exponential(1 + s)", "exp(1.5 * z)", "upper"},
                                               {"exponential(1 + s)", "-exp(1.5 * z)", "upper"},
                                               {"uniform(0, 1)", "z^(-1.5 / (1 + s))", "lower"},
                                               {"geometric(0.5)", "(2 - s)^z", "upper"}}) {
    EXPECT_THAT(TrainModel(Must(MarkovFromText(Drawing(law, "reward: '" + reward + "'")))),
                FailsWith(kFailed, "no mean that can be computed where s = 0: the " + side))
        << law;
  }
  EXPECT_THAT(TrainModel(Must(MarkovFromText(
                  "state { name: 'x' next: 'z' min: 0 max: 1 } reward: 'exp(1.5 * x)' "
                  "noise { name: 'z' law: 'exponential(1)' } discount: 0.5"))),
              FailsWith(kFailed, "what the next state pays has no mean"));
}

TEST(ATail, IsJudgedForTheSamplingSolversToo) {
  const SolverOptions sampled = {.method = Method::kLeastSquaresTd, .samples = 2000};
  EXPECT_THAT(TrainModel(Must(MarkovFromText(Drawing("geometric(0.5)", "reward: '2^z'"))), sampled),
              FailsWith(kFailed, "has no mean"));
  const TrainedModel trained = Trained(Drawing("poisson(3)", "reward: 'exp(2 * z)'"), sampled);
  EXPECT_NE(trained.summary.termination, Termination::kConverged);
  EXPECT_NEAR(trained.Values({1})[0], std::exp(3 * std::expm1(2)), trained.summary.error_estimate);
}

TEST(ATail, ThatUnderflowsIsNotTakenForItsEnd) {
  for (const char* law : {"gamma(0.005, 1)", "beta(0.01, 1)", "beta(0.01 + s, 1)"}) {
    EXPECT_FALSE(TrainModel(Must(MarkovFromText(Drawing(law, "reward: 'log(z)'")))).ok()) << law;
  }
  EXPECT_NEAR(Trained(Drawing("gamma(0.005, 200)", "reward: 'z'")).Values({1})[0], 1, 1e-4);
}

TEST(ATail, WithNoMeanDoesNoHarmWhereNoPolicyMeetsIt) {
  const std::string ends = "terminal_when: 's == 0' reward: 'exp(1.5 * z)'";
  EXPECT_NEAR(Trained(Drawing("exponential(1 + s)", ends)).Values({1})[0], 4, 1e-4);
  const std::string choice = "actions { name: 'safe' } actions { name: 'rash' } ";
  EXPECT_NEAR(
      Trained(Drawing("exponential(1)", choice + "cost: 'exp((0.5 + action) * z)'")).Values({1})[0],
      2, 1e-4);
  EXPECT_THAT(TrainModel(Must(MarkovFromText(
                  Drawing("exponential(1)", choice + "cost: 'exp((1.5 + action) * z)'")))),
              FailsWith(kFailed, "markov.cost has no mean"));
}

TEST(AThreshold, IsFoundEachTimeThatADrawCrossesIt) {
  for (const std::string turns : {"6", "10", "20"}) {
    const TrainedModel trained = Trained(kShrinking + "cost: 'sin(" + turns + " * pi * u) > 0.5'");
    EXPECT_NEAR(trained.Values({0})[0], 10.0 / 3, 1e-6) << turns;
  }
}

TEST(AThreshold, IsResolvedAtTheOneStepThatHasIt) {
  const TrainedModel trained = Trained(R"(
      state { name: "x" next: "0.5 * x + 0.02 * z" min: -1 max: 1 } noise { name: "z" normal {} }
      reward: "(t == 9) * (x > 0.3) + 0.02" discount: 1 horizon: 40)");
  for (double state = 0.5; state < 0.7; state += 0.01) {
    EXPECT_NEAR(trained.Values({state}, 8)[0], 0.64 + NormalCdf((state / 2 - 0.3) / 0.02), 1e-3);
  }
}

TEST(ManyDraws, AreMergedAsTheyAreSummed) {
  std::string noise;
  std::string heads = "0";
  for (int i = 0; i < 40; ++i) {
    absl::StrAppend(&noise, "noise { name: 'c", i, "' discrete { values: [0, 1] } } ");
    absl::StrAppend(&heads, " + c", i);
  }
  const TrainedModel trained = Trained(kShrinking + noise + "cost: '(" + heads + ")^2'");
  EXPECT_NEAR(trained.Values({0})[0], 10 * (20 * 20 + 10), 1e-6);
}

TEST(ManyDraws, AreSampledWithAnHonestEstimate) {
  const TrainedModel trained = Trained(kShrinking + R"(cost: "(u + v + z)^2"
      noise { name: "v" uniform {} } noise { name: "z" normal {} })");
  EXPECT_NEAR(trained.Values({0})[0], 10 * (2 + 1.0 / 6), trained.summary.error_estimate);
}

// E[a * b] follows an autoregression of its own.
TEST(ABlock, HoldsVariablesThatShareADraw) {
  const TrainedModel trained = Trained(R"(reward: "a * b" discount: 0.9
      state { name: "a" next: "0.8 * a + z" min: -3 max: 3 } noise { name: "z" normal {} }
      state { name: "b" next: "0.8 * b + 0.6 * z + 0.8 * w" min: -3 max: 3 }
      noise { name: "w" normal {} })",
                                       {.method = Method::kLatticeTd});
  EXPECT_NEAR(trained.Values({1, 2})[0], (2 + 9 * 0.6) / (1 - 0.9 * 0.64), 2e-3);
}

// The variance of x grows by the regime's, which is 1 or 4 and changes one time in ten.
TEST(ABlock, SharesAFeatureWithAnother) {
  const TrainedModel trained = Trained(R"-(reward: "0" discount: 1 horizon: 2 terminal_value: "x^2"
      state { name: "x" next: "x + (1 + wild) * z" min: -1 max: 1 } noise { name: "z" normal {} }
      state { name: "wild" next: "u < 0.9 ? wild : 1 - wild" min: 0 max: 1 integer: true }
      noise { name: "u" uniform {} })-");
  EXPECT_NEAR(trained.Values({1, 0})[0], 1 + 1 + 1.3, 5e-4);
  EXPECT_NEAR(trained.Values({0, 1})[0], 4 + 3.7, 5e-4);
}

}  // namespace
}  // namespace kerneltd
