// Problems with controls whose answers have closed forms, and those that must be refused.

#include <gtest/gtest.h>

#include <cmath>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/markov/controls/line_search.h"
#include "core/sampling/random_stream.h"
#include "tests/support/markov/known_problem.h"
#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::IsNan;

constexpr auto kInvalid = absl::StatusCode::kInvalidArgument;

std::vector<double> ControlsAt(const TrainedModel& trained, const std::vector<double>& state,
                               size_t step = 0) {
  const StateEvaluator& evaluator = *trained.model->evaluator();
  double value = 0;
  std::vector<double> controls(evaluator.control_names().size());
  Must(evaluator.Evaluate(step, state, {.values = {&value, 1}, .controls = controls}));
  return controls;
}

void ExpectValue(const TrainedModel& trained, const std::vector<double>& state, double value) {
  EXPECT_EQ(trained.summary.termination, Termination::kConverged);
  EXPECT_NEAR(trained.Values(state)[0], value, 2 * trained.summary.error_estimate + 1e-7);
}

// One decision, with nothing to follow it.
TrainedModel OneShot(const std::string& text) {
  return Trained("state { name: 'x' next: 'x' min: 0 max: 1 } discount: 1 horizon: 1 " + text);
}

TEST(LineSearch, FindsTheHigherOfTwoPeaksWhetherSmoothOrKinked) {
  constexpr size_t kRows = 500;
  Columns shapes(3, kRows);
  RandomStream(7).Uniforms(0, shapes);
  Columns lines(2, kRows);
  std::ranges::fill(lines[1], 3);
  for (const double power : {1.0, 1.5, 2.0}) {
    const auto function = [&](std::span<const uint32_t> rows, std::span<const double> points,
                              std::span<double> values) {
      for (size_t i = 0; i < rows.size(); ++i) {
        const double first = 1 - 9 * std::pow(std::abs(points[i] - shapes[0][rows[i]]), power);
        const double second = 0.99 + shapes[2][rows[i]] / 50 -
                              4 * std::pow(std::abs(points[i] - 2 - shapes[1][rows[i]]), power);
        values[i] = std::max(first, second);
      }
    };
    const LineMaxima maxima = LineSearch{.cells = 16, .precision = 1e-9}.Maximise(function, lines);
    for (size_t row = 0; row < kRows; ++row) {
      ASSERT_NEAR(maxima.values[row], std::max(1.0, 0.99 + shapes[2][row] / 50), 1e-7) << power;
    }
  }
}

TEST(Controls, SolveOptimalGrowthWithBoundsAtWhichTheRewardIsInfinite) {
  const TrainedModel trained = Trained(R"(
      state { name: "y" next: "(y - c)^0.4 * shock" min: 0.1 max: 4 }
      noise { name: "shock" law: "lognormal(0, 0.1) " }
      controls { name: "c" min: "0" max: "y" } reward: "log(c) " discount: 0.96)");
  const double saved = 0.4 * 0.96;
  const double level = (std::log(1 - saved) + saved * std::log(saved) / (1 - saved)) / 0.04;
  for (double y : {0.1, 1.0, 4.0}) {
    ExpectValue(trained, {y}, level + std::log(y) / (1 - saved));
    EXPECT_THAT(ControlsAt(trained, {y}), ElementsAre(DoubleNear((1 - saved) * y, 5e-3 * y)));
  }
}

TEST(Controls, FollowAKinkedRidgeAndABudgetThatTheyShare) {
  const std::string two = "controls { name: 'a' min: '0' max: '1' } ";
  ExpectValue(OneShot(two + "controls { name: 'b' min: '0' max: '1' } "
                            "reward: 'a + b - (a + b)^2 - 50 * abs(a - 0.37 * b)'"),
              {0.5}, 0.25);
  const TrainedModel shared = OneShot(two +
                                      "controls { name: 'b' min: '0' max: '1 - a' } "
                                      "controls { name: 'c' min: '0' max: '1 - a - b' } "
                                      "reward: 'log(a) + 2 * log(b) + 5 * log(c)'");
  EXPECT_THAT(
      ControlsAt(shared, {0.5}),
      ElementsAre(DoubleNear(0.125, 1e-3), DoubleNear(0.25, 1e-3), DoubleNear(0.625, 1e-3)));
}

TEST(Controls, FindAPointOrABandThatNoScanWould) {
  const std::string one = "controls { name: 'u' min: '-1' max: '2' } ";
  EXPECT_THAT(ControlsAt(OneShot(one + "reward: '-(u != x) - u^2'"), {0.3}), ElementsAre(0.3));
  ExpectValue(OneShot(one + "reward: '3 * (abs(u - x) < 1e-4) - u'"), {0.3}, 2.7001);
  ExpectValue(
      OneShot(one + "actions { name: 'go' allowed_when: 'u >= x && u <= x + 1e-3' } reward: 'u'"),
      {0.3}, 0.301);
}

TEST(Controls, MayBeWholeNumbersOverAWideRange) {
  const TrainedModel trained = OneShot(
      "controls { name: 'n' min: '0.5' max: '1e6' integer: true } reward: '-abs(n - 1e5 * x - "
      "0.2)'");
  EXPECT_THAT(ControlsAt(trained, {0.54321}), ElementsAre(54321));
  EXPECT_THAT(ControlsAt(trained, {0}), ElementsAre(1));
}

TEST(Controls, StandBesideActionsThatHaveTheirOwnBounds) {
  const TrainedModel trained = OneShot(R"(
      actions { name: "small" } actions { name: "large" } actions { name: "quit" stop_value: "0.1" }
      controls { name: "u" min: "0" max: "action == small ? 1 : 3" } terminal_value: "0"
      reward: "x * u - 1.2 * (action == 'large') ")");
  std::vector<double> values(3);
  std::vector<int> actions(3);
  std::vector<double> action_values(9);
  std::vector<double> controls(3);
  Must(trained.model->evaluator()->Evaluate(0, std::vector{0.0, 0.5, 1.0},
                                            {values, actions, action_values, controls}));
  EXPECT_THAT(actions, ElementsAre(2, 0, 1));
  EXPECT_THAT(controls, ElementsAre(IsNan(), 1, 3));
  EXPECT_NEAR(action_values[4], 0.3, 1e-12);
  EXPECT_THAT(ControlsAt(trained, {0.5}, 1), ElementsAre(IsNan()));
}

TEST(Controls, HaveTheErrorOfTheirSearchInTheEstimate) {
  // The first scan shows no sign of the peak, and the formula cannot be solved for its centre.
  const TrainedModel trained = OneShot(
      "controls { name: 'u' min: '0' max: '1' } reward: 'u + 2 * exp(-((u + u^2 - 0.26768) / "
      "0.0144)^2)'");
  ExpectValue(trained, {0.5}, 2.2195123);
}

TEST(Controls, MoveTheChancesOfATable) {
  // With n to sell and t steps left, a small chance of a buyer earns log(sum_k (t p / e)^k / k!).
  const TrainedModel trained = Trained(R"(
      state { name: "n" next: "n - sold" min: 0 max: 3 integer: true }
      noise { name: "sold" law: "bernoulli(n > 0 ? 0.01 * exp(-price) : 0) " }
      controls { name: "price" min: "0" max: "6" } reward: "price * sold" discount: 1 horizon: 300)");
  const double mean = 3 / std::exp(1);
  EXPECT_NEAR(trained.Values({2})[0], std::log(1 + mean + mean * mean / 2), 1e-3);
}

TEST(Controls, SaveAtARiskyReturnThoughValuesFallWithoutLimitTowardZero) {
  for (const double aversion : {2, 4}) {
    const double power = 1 - aversion;
    const TrainedModel trained = Trained(absl::StrCat(R"end(
        state { name: "w" next: "(w - c) * R" min: 1 max: 10 } discount: 0.95
        noise { name: "R" law: "lognormal(0.05, 0.1)" } controls { name: "c" min: "0" max: "w" }
        reward: "c^g / g" constants { key: "g" value: )end",
                                                      power, "}"));
    const double eaten =
        1 - std::pow(0.95 * std::exp(0.05 * power + 0.005 * power * power), 1 / aversion);
    for (double w : {1.0, 10.0})
      ExpectValue(trained, {w}, std::pow(eaten, -aversion) * std::pow(w, power) / power);
  }
}

TEST(Controls, DoNotWaitForEverWhereWaitingTiesWithTheBest) {
  const TrainedModel trained = Trained(R"end(
      state { name: "x" next: "x + (win ? b : -b)" min: 0 max: 100 integer: true }
      controls { name: "b" min: "0" max: "min(x, 100 - x)" integer: true }
      noise { name: "win" law: "bernoulli(0.4)" } reward: "0" discount: 1
      terminal_when: "x == 0 || x == 100" terminal_value: "x == 100")end");
  // Bold play is best at these odds.
  ExpectValue(trained, {25}, 0.4 * 0.4);
  ExpectValue(trained, {75}, 0.4 + 0.6 * 0.4);
}

TEST(Controls, FindTheBestOfManyLots) {
  for (const int lot : {7, 144, 1000}) {
    double best = 0;
    for (int order = 0; order <= 50'000; order += lot)
      best = std::max(best, 10 * std::sqrt(order) - 0.1 * order);
    ExpectValue(OneShot(absl::StrCat(R"(controls { name: "q" min: "0" max: "50000" integer: true }
        reward: "10 * sqrt(q) - 0.1 * q" actions { name: "buy" allowed_when: "mod(q, )",
                                     lot, ") == 0\" }")),
                {0.5}, best);
  }
  // The best order fills its last truck.
  ExpectValue(OneShot(R"end(controls { name: "q" min: "0" max: "5000" }
      reward: "10 * sqrt(q) - 4.8 * ceil(q / 48)")end"),
              {0.5}, 10 * std::sqrt(52 * 48) - 4.8 * 52);
}

TEST(Controls, WithTooManyJumpsToTryDoNotConverge) {
  const TrainedModel trained = OneShot(R"end(controls { name: "q" min: "0" max: "1" }
      reward: "1 + round(1e6 * q) / 1e6 - q^2")end");
  EXPECT_NE(trained.summary.termination, Termination::kConverged);
  EXPECT_NEAR(trained.Values({0.5})[0], 1.25, trained.summary.error_estimate);
}

TEST(Controls, FindANarrowPeakHoweverItIsWritten) {
  for (const char* peak :
       {"exp(-1e6 * (u - 0.637)^2)", "exp(-1e6 * (u * u - 1.274 * u + 0.405769))",
        "(tanh(1e6 * (u - 0.6369)) - tanh(1e6 * (u - 0.6371))) / 2"}) {
    const TrainedModel trained = OneShot(
        absl::StrCat("controls { name: 'u' min: '0' max: '1' } reward: '0.1 * u + ", peak, "'"));
    EXPECT_NEAR(trained.Values({0.5})[0], 1.0637, 2e-5) << peak;
  }
}

TEST(Controls, FindASmallAllowedSet) {
  const std::string controls =
      "controls { name: 'a' min: '0' max: '100' } controls { name: 'b' min: '0' max: '100' } ";
  ExpectValue(OneShot(controls + "reward: 'log(a) + log(b)' "
                                 "actions { name: 'go' allowed_when: 'a + b <= 10' }"),
              {0.5}, 2 * std::log(5));
  ExpectValue(OneShot(controls + "reward: 'a + b' actions { name: 'go' allowed_when: "
                                 "'a + b >= 103 && a + b <= 104 && a - b >= 11 && a - b <= 12' }"),
              {0.5}, 104);
}

TEST(Controls, ThatLeadPastTheEndOfATableFailTheJob) {
  const MarkovProblem problem = Must(MarkovFromText(R"({"tables": {"pay": [1, 2, 3, 4]},
      "state": [{"name": "n", "next": "n + u", "min": 0, "max": 2, "integer": true}],
      "controls": [{"name": "u", "min": "0", "max": "1", "integer": true}],
      "reward": "pay[n]", "discount": 0.9})"));
  EXPECT_THAT(TrainModel(problem), FailsWith(kInvalid, "an index of pay is 4"));
}

TEST(Controls, AreRefusedByName) {
  const std::string state = "state { name: 'x' next: 'x' min: 0 max: 1 } discount: 0.9 ";
  const std::string control = "controls { name: 'u' min: '0' max: '2' } ";
  const auto fault = [&](const std::string& text, const SolverOptions& options = {}) {
    const absl::StatusOr<MarkovProblem> problem = MarkovFromText(state + text);
    return problem.ok() ? TrainModel(*problem, options).status() : problem.status();
  };
  EXPECT_THAT(fault(control + "reward: 'sqrt(1 - u)'"),
              FailsWith(kInvalid, "markov.reward is NaN where x = 0, u = 1.125"));
  EXPECT_THAT(fault("controls { name: 'u' min: '0.5' max: 'x' } reward: 'u'"),
              FailsWith(kInvalid, "no action is allowed where x = 0"));
  EXPECT_THAT(fault("controls { name: 'u' min: '0' } reward: 'u'"),
              FailsWith(kInvalid, "markov.controls[0].max is missing"));
  EXPECT_THAT(fault("controls { name: 'u' min: '0' max: 'u' } reward: 'u'"),
              FailsWith(kInvalid, "may read only earlier ones"));
  EXPECT_THAT(fault(control + "reward: 'u' terminal_when: 'u > 1'"),
              FailsWith(kInvalid, "terminal_when depends on the control 'u'"));
  EXPECT_THAT(fault(absl::StrCat(control, control, control, control, "reward: 'u'")),
              FailsWith(kInvalid, "the limit is 3"));
  EXPECT_THAT(fault(control + "reward: 'u'", {.method = Method::kKbrl}),
              FailsWith(kInvalid, "cannot honour markov.controls"));
  std::string more;
  for (const char* name : {"a", "b", "c"})
    absl::StrAppend(&more, "state { name: '", name, "' next: 'x' min: 0 max: 1 } ");
  EXPECT_THAT(fault(more + control + "reward: 'u'"),
              FailsWith(kInvalid, "is past: over three state variables"));
}

}  // namespace
}  // namespace kerneltd
