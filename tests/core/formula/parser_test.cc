#include "core/formula/parser.h"

#include <gtest/gtest.h>

#include <cmath>
#include <string>
#include <utility>

#include "core/formula/program.h"
#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

absl::StatusOr<double> ValueAt(const std::string& formula, double x) {
  ExpressionGraph graph;
  const absl::StatusOr<NodeId> node =
      ParseFormula("cost", formula, {{"x", graph.Column(0)}}, graph);
  if (!node.ok()) return node.status();
  double value = 0;
  Program(graph, {&*node, 1}).Run(std::array{&std::as_const(x)}, {}, 1, std::array{&value});
  return value;
}

TEST(Parser, FollowsTheStatedPrecedenceAndFunctions) {
  const std::pair<const char*, double> cases[] = {
      {"1 + x * 2", 7},
      {"10 - x - 2", 5},
      {"36 / x / 2", 6},
      {"-x^2", -9},
      {"2^x^2", 512},
      {"2^-x", 0.125},
      {"x * -2", -6},
      {"1 + 1 < x", 1},
      {"x > 2 == 1", 1},
      {"1 || 0 && 0", 1},
      {"!x + 1", 1},
      {"x && 5", 1},
      {"x < 0 ? 1 : x < 5 ? 2 : 3", 2},
      {"1e-6 * 1E+6 + .5 + 1.", 2.5},
      {" \t x\r\n+ 1 ", 4},
      {"min(5, x, 4) + max(1, 2, x)", 6},
      {"clamp(x, 4, 5) + clamp(x, 0, 1)", 5},
      {"mod(-x, 7)", 4},
      {"round(x - 0.5) + round(0.5 - x)", 0},
      {"select(x - 1, 10, 20, 30)", 30},
      {"sign(x - 3) + sign(-x)", -1},
      {"(x - 3)^1.5", 0},
      {"(-x)^3", -27},
      {"normal_cdf(x - 3)", 0.5},
  };
  for (const auto& [formula, value] : cases) {
    EXPECT_NEAR(Must(ValueAt(formula, 3)), value, 1e-13) << formula;
  }
}

TEST(Parser, HidesANanOnlyInABranchThatIsNotTaken) {
  for (const char* formula : {"x > 0 ? log(x) : 1", "x > 0 && log(x) > 1", "x < 0 || sqrt(x)",
                              "select(x + 1, 5, sqrt(x))"}) {
    EXPECT_TRUE(std::isfinite(Must(ValueAt(formula, -1)))) << formula;
  }
  for (const char* formula : {"log(x) > 1", "max(sqrt(x), 0)", "min(0, sqrt(x))", "sqrt(x) ? 1 : 1",
                              "!log(x)", "sign(log(x))", "log(x)^0", "select(x, 1, 2)",
                              "select(x + 1.5, 1, 2)", "x^0.3", "1 && log(x)"}) {
    EXPECT_TRUE(std::isnan(Must(ValueAt(formula, -1)))) << formula;
  }
}

TEST(Parser, NamesTheFieldThePositionAndTheCause) {
  const std::pair<const char*, const char*> cases[] = {
      {"(x + * 2", "cost, at character 6: expected a number, a name or '('"},
      {"(x + 2", "character 7: expected ')', but the formula ends"},
      {"2 * temprature", "character 5: unknown name 'temprature'"},
      {"t", "needs a horizon"},
      {"ln(x)", "character 1: unknown function 'ln'; the functions are abs,"},
      {"1 + min(x)", "character 5: min takes 2 or more arguments, not 1"},
      {"exp(x, 2)", "exp takes 1 argument, not 2"},
      {"0 < x < 1", "character 7: comparisons cannot be chained"},
      {"x ** 2", "a power is a ^ b"},
      {"pow(x, 2)", "a power is a ^ b"},
      {"IF(x > 0, 1, 2)", "use c ? a : b"},
      {"x = 2", "compare with =="},
      {"x % 2", "use mod(a, b)"},
      {"2 x", "character 3: expected an operator"},
      {"x ? 1", "expected ':'"},
      {"1e999", "too large"},
      {"x \u2212 1", "formulas are ASCII"},
      {" ", "the formula ends"},
  };
  for (const auto& [formula, message] : cases) {
    EXPECT_THAT(ValueAt(formula, 0), FailsWith(absl::StatusCode::kInvalidArgument, message));
  }
}

TEST(Parser, LimitsLengthAndNestingButNotLongSums) {
  const auto nested = [](int depth) {
    return std::string(depth, '(') + "x" + std::string(depth, ')');
  };
  EXPECT_EQ(Must(ValueAt(nested(kMaxFormulaNesting), 3)), 3);
  constexpr auto kInvalid = absl::StatusCode::kInvalidArgument;
  EXPECT_THAT(ValueAt(nested(kMaxFormulaNesting + 1), 3), FailsWith(kInvalid, "nested more than"));
  EXPECT_THAT(ValueAt(std::string(10000, '-') + "x", 3), FailsWith(kInvalid, "nested more than"));
  std::string sum = "x";
  while (sum.size() + 2 <= kMaxFormulaLength) sum += "+x";
  EXPECT_EQ(Must(ValueAt(sum, 1)), kMaxFormulaLength / 2);
  EXPECT_THAT(ValueAt(sum + "+x", 1), FailsWith(kInvalid, "at most 16384"));
}

TEST(ExpressionGraph, SplitsOffTheTermsThatReadNoTaggedInput) {
  ExpressionGraph graph;
  const Scope scope = {{"x", graph.Column(0)}, {"z", graph.Column(1, 1)}};
  const NodeId whole = Must(
      ParseFormula("cost", "2 * (x + z) - (x > 0 ? 5 - z / x : x * z) + exp(z)", scope, graph));
  const ExpressionGraph::Terms terms = graph.SplitTerms(whole, 1);
  EXPECT_EQ(graph[terms.without].tags, 0);
  const double x = 4;
  const double z = 1;
  double without = 0;
  double with = 0;
  Program(graph, std::array{terms.without, terms.with})
      .Run(std::array{&x, &z}, {}, 1, std::array{&without, &with});
  EXPECT_DOUBLE_EQ(without, 3);
  EXPECT_DOUBLE_EQ(with, 2.25 + std::exp(1));
}

}  // namespace
}  // namespace kerneltd
