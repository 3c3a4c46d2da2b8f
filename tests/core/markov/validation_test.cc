#include <gtest/gtest.h>

#include <cmath>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "tests/support/markov/known_problem.h"
#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

constexpr auto kInvalid = absl::StatusCode::kInvalidArgument;
const std::string kChain = R"(state { name: "x" next: "0.8 * x + z" min: -5 max: 5 }
                              noise { name: "z" normal {} } )";
const std::string kWhole = kChain + R"(cost: "x^2" discount: 0.9 )";

TEST(MarkovProblem, RefusesEachBadPartByName) {
  const std::pair<std::string, const char*> cases[] = {
      {R"(cost: "1" discount: 0.5)", "markov.state is missing"},
      {kChain + R"(cost: "x")", "markov.discount is missing"},
      {kChain + "discount: 0.5", "markov.reward or markov.cost is missing"},
      {kChain + R"(reward: "" discount: 0.5)", "markov.reward is missing"},
      {kChain + R"(cost: "x" discount: 1)", "markov.discount is 1, but it must be below 1 without"},
      {kChain + R"(cost: "x" discount: nan)", "markov.discount is NaN"},
      {kWhole + "horizon: 10001", "markov.horizon is 10001, but the limit is 10000"},
      {kWhole + R"(state { name: "y" next: "y" min: 0 })", "markov.state[1].max is missing"},
      {kWhole + R"(state { name: "y" min: 0 max: 1 })", "markov.state[1].next is missing"},
      {kWhole + R"(state { name: "y" next: "y" min: 2 max: 1 })",
       "state[1].min is 2, but it must not"},
      {kWhole + R"(state { name: "y" next: "y" min: 0 max: inf })", "state[1].max is inf"},
      {kWhole + R"(state { name: "n" next: "n" min: 0.5 max: 1 integer: true })", "whole values"},
      {kWhole + R"(state { name: "a b" next: "0" min: 0 max: 1 })", "state[1].name is 'a b'"},
      {kWhole + R"(constants { key: "x" value: 1 })",
       "'x', but that is already markov.state[0].name"},
      {kWhole + R"(constants { key: "pi" value: 3 })", "'pi', but that is already"},
      {kWhole + R"(constants { key: "t" value: 3 } horizon: 2)",
       "'t', but that is already the step"},
      {kWhole + R"(constants { key: "c" value: inf })", "markov.constants.c is inf"},
      {kWhole + R"(noise { name: "u" })", "markov.noise[1].distribution is missing"},
      {kWhole + R"(noise { name: "u" normal { standard_deviation: -1 } })",
       "standard_deviation is -1"},
      {kWhole + R"(noise { name: "u" uniform { min: 1 } })", "uniform.min is 1"},
      {kWhole + R"(noise { name: "u" poisson { mean: -1 } })", "poisson.mean is -1"},
      {kWhole + R"(noise { name: "u" discrete {} })", "discrete.values is 0"},
      {kWhole + R"(noise { name: "u" discrete { values: [1, 2] probabilities: 1 } })",
       "are 2 values"},
      {kWhole + R"(noise { name: "u" discrete { values: [1, 2] probabilities: [0.5, 0.4] } })",
       "the sum of markov.noise[1].discrete.probabilities is 0.9"},
      {kWhole + R"(noise { name: "u" discrete { values: [1, 2] probabilities: [2, -1] } })",
       "probabilities[1] is -1"},
      {kWhole + R"(actions { name: "a" } actions { name: "a" })", "actions[1].name is 'a'"},
      {kWhole + R"(actions { name: "a" stop_value: "x" } horizon: 3)", "terminal_value is missing"},
      {kWhole + R"(actions { name: "a" allowed_when: "z > 0" })",
       "allowed_when depends on the noise 'z'"},
      {kWhole + R"(definitions { name: "d" formula: "z" } actions { name: "a" stop_value: "d" })",
       "actions[0].stop_value depends on the noise 'z'"},
      {kWhole + R"(actions { name: "a" } terminal_when: "action")",
       "terminal_when depends on action"},
      {kWhole + R"(definitions { name: "d" formula: "e" } definitions { name: "e" formula: "1" })",
       "markov.definitions[0].formula, at character 1: unknown name 'e'"},
  };
  for (const auto& [text, message] : cases) {
    EXPECT_THAT(MarkovFromText(text), FailsWith(kInvalid, message)) << message;
  }
}

TEST(MarkovProblem, AcceptsTheLongestChainOfDefinitionsAndNoLonger) {
  std::string text =
      kChain + R"(cost: "d1023" discount: 0.9 definitions { name: "d0" formula: "z" })";
  for (int i = 1; i < 1024; ++i) {
    absl::StrAppend(&text, "definitions { name: 'd", i, "' formula: 'd", i - 1, " + d", i - 1,
                    " / 9' }");
  }
  EXPECT_TRUE(MarkovFromText(text).ok());
  EXPECT_THAT(MarkovFromText(text + "definitions { name: 'e' formula: '1' }"),
              FailsWith(kInvalid, "the length of markov.definitions is 1025"));
}

TEST(MarkovTraining, FailsWhereAFormulaIsNotDefinedAndNamesTheState) {
  const std::pair<std::string, const char*> cases[] = {
      {kChain + R"-(cost: "sqrt(x)" discount: 0.9)-", "markov.cost is NaN where x = -"},
      {kChain +
           R"-(definitions { name: "root" formula: "sqrt(x)" } reward: "max(root, 1)" discount: 0.9)-",
       "the definition root is NaN"},
      {kWhole + R"-(state { name: "y" next: "log(z)" min: 0 max: 1 })-",
       "markov.state[1].next is NaN"},
      {kWhole + R"(state { name: "n" next: "n / 2" min: 0 max: 3 integer: true })",
       "whole values only"},
      {kWhole + R"(actions { name: "a" allowed_when: "x < 4" })",
       "no action is allowed where x = "},
      {kWhole + R"-(horizon: 2 terminal_value: "1 / (t - 2)")-",
       "markov.terminal_value is infinite"},
  };
  for (const auto& [text, message] : cases) {
    EXPECT_THAT(TrainModel(Must(MarkovFromText(text))), FailsWith(kInvalid, message)) << message;
  }
}

TEST(MarkovTraining, IgnoresWhatIsNotDefinedOnlyWhereItIsNotUsed) {
  const TrainedModel trained = Must(TrainModel(Must(MarkovFromText(R"-(
      state { name: "n" next: "n - action + 0 * log(n)" min: 0 max: 4 integer: true }
      actions { name: "one" value: 1 }
      actions { name: "two" value: 2 allowed_when: "sqrt(n - 1) >= 1" }
      reward: "sqrt(n - action)" discount: 1
      terminal_when: "n == 0" terminal_value: "sqrt(1 - n)")-"))));
  EXPECT_NEAR(trained.Values({4})[0], std::sqrt(3) + std::sqrt(2) + 1 + 1, 1e-6);
}

}  // namespace
}  // namespace kerneltd
