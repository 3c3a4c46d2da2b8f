#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <limits>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/formula/parser.h"
#include "core/formula/program.h"
#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

// A random formula, with a naive evaluator of it. `nudge` scales each inexact result, which shows
// where rounding alone can change the answer.
struct Formula {
  std::string text;
  // Of its outermost operator: the higher, the tighter.
  int precedence = 9;
  std::function<double(double x, double y, double nudge)> value;

  std::string AtLeast(int wanted) const { return precedence >= wanted ? text : "(" + text + ")"; }
};

struct Binary {
  const char* symbol;
  int precedence;
  double (*apply)(double, double);
};
const Binary kBinaries[] = {
    {"==", 3, [](double a, double b) -> double { return a == b; }},
    {"!=", 3, [](double a, double b) -> double { return a != b; }},
    {"<", 4, [](double a, double b) -> double { return a < b; }},
    {"<=", 4, [](double a, double b) -> double { return a <= b; }},
    {">", 4, [](double a, double b) -> double { return a > b; }},
    {">=", 4, [](double a, double b) -> double { return a >= b; }},
    {"+", 5, [](double a, double b) { return a + b; }},
    {"-", 5, [](double a, double b) { return a - b; }},
    {"*", 6, [](double a, double b) { return a * b; }},
    {"/", 6, [](double a, double b) { return a / b; }},
    {"^", 8, [](double a, double b) { return std::pow(a, b); }},
    {"min", 9, [](double a, double b) { return std::min(a, b); }},
    {"max", 9, [](double a, double b) { return std::max(a, b); }},
    {"mod", 9, [](double a, double b) { return a - b * std::floor(a / b); }},
};

struct Unary {
  const char* name;
  double (*apply)(double);
  bool exact = false;
};
const Unary kUnaries[] = {
    {"abs", std::abs, true},
    {"floor", std::floor, true},
    {"ceil", std::ceil, true},
    {"round", std::round, true},
    {"sqrt", std::sqrt, true},
    {"sign", [](double a) { return a == 0 ? a : a / std::abs(a); }, true},
    {"exp", std::exp},
    {"log", std::log},
    {"sin", std::sin},
    {"cos", std::cos},
    {"tan", std::tan},
    {"tanh", std::tanh},
    {"normal_cdf", [](double a) { return std::erfc(-a / std::sqrt(2)) / 2; }},
};

class Generator {
 public:
  // Whether any value on the way was infinite or huge, where the naive forms part from the real
  // ones.
  bool extreme = false;

  Formula Make(int depth) {
    if (depth == 0 || Below(8) == 0) return Leaf();
    const Formula a = Make(depth - 1);
    const int kind = Below(10);
    if (kind < 2) return Call(kUnaries[Below(std::size(kUnaries))], a);
    if (kind == 2) return {"-" + a.AtLeast(7), 7, [a](auto... at) { return -a.value(at...); }};
    const Formula b = Make(depth - 1);
    if (kind == 3) return Logical(Below(2) == 0, a, b);
    if (kind > 4) return Combine(kBinaries[Below(std::size(kBinaries))], a, b);
    const Formula c = Make(depth - 1);
    return {absl::StrCat(a.AtLeast(1), " ? ", b.text, " : ", c.text), 0, [a, b, c](auto... at) {
              const double condition = a.value(at...);
              return std::isnan(condition) ? kNan : (condition != 0 ? b : c).value(at...);
            }};
  }

  int Below(size_t count) { return static_cast<int>(random_() % count); }

 private:
  double Watch(double value) {
    extreme = extreme || std::abs(value) > 1e6;
    return value;
  }

  Formula Leaf() {
    const int kind = Below(3);
    if (kind == 0) return {"x", 9, [](double x, double, double) { return x; }};
    if (kind == 1) return {"y", 9, [](double, double y, double) { return y; }};
    const double number = Below(17) / 4.0;
    return {absl::StrCat(number), 9, [number](auto...) { return number; }};
  }

  Formula Call(const Unary& unary, const Formula& a) {
    return {absl::StrCat(unary.name, "(", a.text, ")"), 9,
            [=, this](double x, double y, double nudge) {
              return Watch(unary.apply(a.value(x, y, nudge)) * (unary.exact ? 1 : nudge));
            }};
  }

  static Formula Logical(bool is_or, const Formula& a, const Formula& b) {
    const int precedence = is_or ? 1 : 2;
    return {absl::StrCat(a.AtLeast(precedence), is_or ? "||" : "&&", b.AtLeast(precedence + 1)),
            precedence, [=](auto... at) {
              const double left = a.value(at...);
              const double decider =
                  std::isnan(left) || (left != 0) == is_or ? left : b.value(at...);
              return std::isnan(decider) ? kNan : decider != 0;
            }};
  }

  Formula Combine(const Binary& binary, const Formula& a, const Formula& b) {
    const int precedence = binary.precedence;
    const bool groups_left = precedence == 5 || precedence == 6;
    const std::string text =
        precedence == 9
            ? absl::StrCat(binary.symbol, "(", a.text, ", ", b.text, ")")
            : absl::StrCat(a.AtLeast(groups_left ? precedence : precedence + 1), binary.symbol,
                           b.AtLeast(precedence == 8 ? 7 : precedence + 1));
    return {
        text, precedence, [=, this](double x, double y, double nudge) {
          const double left = a.value(x, y, nudge);
          const double right = b.value(x, y, nudge);
          if (std::isunordered(left, right)) return kNan;
          // The naive remainder rounds its quotient, which matters where that is nearly whole.
          const bool inexact = precedence == 8 || binary.symbol == std::string("mod");
          return Watch(binary.apply(left * (inexact ? nudge : 1), right) * (inexact ? nudge : 1));
        }};
  }

  std::mt19937_64 random_{20050101};
};

bool Agree(double a, double b) {
  return (std::isnan(a) && std::isnan(b)) || std::abs(a - b) <= 1e-7 * (1 + std::abs(a));
}

TEST(Formulas, AgreeWithANaiveEvaluator) {
  // More rows than a block holds, and not a multiple of any vector's width.
  constexpr size_t kRows = 131;
  Generator generator;
  std::vector<double> x;
  std::vector<double> y;
  for (size_t row = 0; row < kRows; ++row) {
    x.push_back(generator.Below(6001) / 1000.0 - 3);
    y.push_back(generator.Below(9) / 2.0 - 2);
  }
  constexpr int kFormulas = 1000;
  size_t compared = 0;
  for (int trial = 0; trial < kFormulas; ++trial) {
    const Formula formula = generator.Make(4);
    ExpressionGraph graph;
    const Scope scope = {{"x", graph.Column(0)}, {"y", graph.Column(1, 1)}};
    const NodeId node = Must(ParseFormula("formula", formula.text, scope, graph));
    const ExpressionGraph::Terms terms = graph.SplitTerms(node, 1);
    std::vector<double> whole(kRows);
    std::vector<double> without(kRows);
    std::vector<double> with(kRows);
    Program(graph, std::array{node, terms.without, terms.with})
        .Run(std::array<const double*, 2>{x.data(), y.data()}, {}, kRows,
             std::array{whole.data(), without.data(), with.data()});
    for (size_t row = 0; row < kRows; ++row) {
      generator.extreme = false;
      const double expected = formula.value(x[row], y[row], 1);
      const bool stable = Agree(expected, formula.value(x[row], y[row], 1 + 1e-12)) &&
                          Agree(expected, formula.value(x[row], y[row], 1 - 1e-12));
      if (!stable || generator.extreme) continue;
      ++compared;
      ASSERT_TRUE(Agree(expected, whole[row]) && Agree(expected, without[row] + with[row]))
          << formula.text << " at " << x[row] << ", " << y[row] << " is " << expected << ", not "
          << whole[row] << " or " << without[row] << " + " << with[row];
    }
  }
  EXPECT_GT(compared, kFormulas * kRows * 3 / 4);
}

}  // namespace
}  // namespace kerneltd
