#include "core/markov/problem/laws.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <variant>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/formula/quantiles.h"
#include "core/markov/problem/number_text.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

using enum Operation;

constexpr double kLargest = std::numeric_limits<double>::max();
constexpr double kLeast = std::numeric_limits<double>::denorm_min();
// A quantile with constant parameters is tabulated evenly in asinh(score / 2), as far out as tails
// are followed. That is good to about 1e-6, and a hundred times quicker than solving for it.
constexpr size_t kCurveCells = 256;
constexpr double kCurveReach = 3.6;
// With a smaller shape, draws too near an end for the table have a chance of over 1e-15.
constexpr double kLeastCurveShape = 0.05;
// A row this short becomes comparisons with a uniform draw, which every method integrates exactly.
constexpr size_t kMostCompared = 8;

struct Rule {
  Interval range;
  absl::string_view words;
};
constexpr Rule kFinite{{-kLargest, kLargest}, "finite"};
constexpr Rule kNotNegative{{0, kLargest}, "finite and not negative"};
constexpr Rule kPositive{{kLeast, kLargest}, "finite and above 0"};
constexpr Rule kChance{{0, 1}, "from 0 to 1"};
constexpr Rule kPositiveChance{{kLeast, 1}, "above 0 and at most 1"};
constexpr Rule kCount{{0, kMaxPoissonMean}, "from 0 to 1e6"};

class LawBuilder {
 public:
  LawBuilder(const std::string& field, const ParsedCall& call, size_t column,
             MarkovPrograms& programs)
      : field_(field),
        arguments_(call.arguments),
        column_(column),
        programs_(programs),
        graph_(programs.graph) {}

  const absl::Status& status() const { return status_; }

  CompiledLaw Normal() {
    const NodeId mean = Checked(0, "mean", kFinite);
    const NodeId deviation = Checked(1, "deviation", kNotNegative);
    if (constant()) return Plain(NormalNoise{Number(mean), Number(deviation)});
    return Shifted(Plain(NormalNoise()), mean, deviation);
  }

  CompiledLaw Lognormal() { return Then(kExp, Normal()); }

  CompiledLaw Uniform() {
    const NodeId low = Checked(0, "min", kFinite);
    const NodeId high = Checked(1, "max", kFinite);
    const NodeId width = Guarded(Make(kSubtract, high, low), "max less its min", kNotNegative);
    if (constant() && std::nextafter(Number(low), kLargest) < Number(high)) {
      return Plain(UniformNoise{Number(low), Number(high)});
    }
    return Shifted(Plain(UniformNoise()), low, width);
  }

  // The long tails of these two are where the uniform draw nears 0, and numbers are finest.
  CompiledLaw Exponential() {
    const NodeId scale = Make(kDivide, graph_.Constant(-1), Checked(0, "rate", kPositive));
    return Scaled(Then(kLog, Plain(UniformNoise())), scale);
  }

  CompiledLaw Gumbel() {
    CompiledLaw law = Plain(UniformNoise());
    for (Operation operation : {kNegate, kLog1p, kNegate, kLog, kNegate})
      law = Then(operation, law);
    const NodeId location = Checked(0, "location", kFinite);
    return Shifted(law, location, Checked(1, "scale", kNotNegative));
  }

  CompiledLaw Gamma() {
    const NodeId shape = Checked(0, "shape", kPositive);
    const NodeId scale = Checked(1, "scale", kNotNegative);
    CompiledLaw law = Plain(NormalNoise());
    const auto logarithm = [&](double score) { return Logarithm(GammaAt(score, Number(shape))); };
    law.value =
        FitsCurve(shape) ? Make(kExp, Curve(law.value, logarithm)) : Make(kGamma, law.value, shape);
    return Scaled(law, scale);
  }

  CompiledLaw Beta() {
    const NodeId a = Checked(0, "a", kPositive);
    const NodeId b = Checked(1, "b", kPositive);
    const NodeId score = Plain(NormalNoise()).value;
    const auto logarithm = [&](double at) {
      const BetaDraw beta = BetaAt(at, Number(a), Number(b));
      return Logarithm(beta.rest) - Logarithm(beta.draw);
    };
    const NodeId odds_against = FitsCurve(a) && FitsCurve(b) ? Make(kExp, Curve(score, logarithm))
                                                             : Make(kBeta, score, a, b);
    const NodeId one = graph_.Constant(1);
    const auto share = [&](NodeId odds) { return Make(kDivide, one, Make(kAdd, one, odds)); };
    const NodeId draw = share(odds_against);
    graph_.SetRest(draw, share(Make(kDivide, one, odds_against)));
    return {NormalNoise(), draw};
  }

  CompiledLaw Bernoulli() {
    const NodeId chance = Checked(0, "p", kChance);
    if (constant()) return Plain(DiscreteNoise{{0, 1}, {1 - Number(chance), Number(chance)}});
    return {UniformNoise(), Make(kLess, Plain(UniformNoise()).value, chance)};
  }

  CompiledLaw Binomial() {
    const NodeId trials = Checked(0, "trials", kCount);
    return Count(kBinomial, trials, Checked(1, "p", kChance), "a whole number of trials");
  }

  CompiledLaw Poisson() {
    const NodeId mean = Checked(0, "mean", kCount);
    return constant() ? Plain(PoissonNoise{Number(mean)}) : Count(kPoisson, mean, 0, "a mean");
  }

  CompiledLaw Geometric() {
    return Count(kGeometric, Checked(0, "p", kPositiveChance), 0, "a chance");
  }

  CompiledLaw Categorical() {
    constexpr absl::string_view kChances = "chances that are not negative and sum to 1 within 1e-6";
    const auto [row, length] = arguments_[0];
    const bool listed = arguments_.size() == 1 && length > 0;
    if (listed && (constant() || length > kMostCompared))
      return Count(kCategorical, row, 0, kChances);
    std::vector<NodeId> sums;
    std::vector<double> chances;
    for (size_t index = 0; index < (listed ? length : arguments_.size()); ++index) {
      const std::string name = absl::StrCat("p", index);
      const NodeId chance = listed
                                ? Guarded(Make(kEntry, row, graph_.Constant(index)), name, kChance)
                                : Checked(index, name, kChance);
      sums.push_back(sums.empty() ? chance : Make(kAdd, sums.back(), chance));
      chances.push_back(Number(chance));
    }
    const Rule one{{1 - kProbabilityTolerance, 1 + kProbabilityTolerance}, "1 within 1e-6"};
    const NodeId total = Guarded(sums.back(), "sum", one);
    if (constant())
      return Count(kCategorical, graph_.Constant(graph_.AddRow(chances)), 0, kChances);
    const NodeId place = Make(kMultiply, Plain(UniformNoise()).value, total);
    NodeId passed = Make(kLess, sums[0], place);
    for (size_t index = 1; index + 1 < sums.size(); ++index) {
      passed = Make(kAdd, passed, Make(kLess, sums[index], place));
    }
    return {UniformNoise(), passed};
  }

 private:
  NodeId Make(Operation operation, NodeId first, NodeId second = 0, NodeId third = 0) {
    return graph_.Make(operation, first, second, third);
  }
  double Number(NodeId id) const { return graph_[id].number; }
  bool constant() const {
    return std::ranges::all_of(arguments_,
                               [&](Argument own) { return graph_.IsConstant(own.node); });
  }
  bool FitsCurve(NodeId shape) const {
    return graph_.IsConstant(shape) && Number(shape) >= kLeastCurveShape;
  }
  static double Logarithm(double value) { return std::log(std::max(value, 1e-300)); }

  void Fail(absl::string_view fault) {
    status_.Update(absl::InvalidArgumentError(absl::StrCat(field_, fault)));
  }

  // Gives `value`, or NaN where it breaks the rule.
  NodeId Guarded(NodeId value, absl::string_view name, const Rule& rule) {
    if (&rule == &kFinite && !graph_.IsConstant(value)) return value;
    const NodeId guarded =
        Make(kWithin, value, graph_.Constant(rule.range.low), graph_.Constant(rule.range.high));
    if (graph_.IsConstant(value)) {
      if (!std::isnan(Number(guarded))) return guarded;
      Fail(absl::StrCat(": its ", name, " is ", NumberText(Number(value)), ", but it must be ",
                        rule.words));
      return value;
    }
    programs_.rules.try_emplace(guarded,
                                absl::StrCat(field_, " needs its ", name, " to be ", rule.words));
    return guarded;
  }

  NodeId Checked(size_t index, absl::string_view name, const Rule& rule) {
    if (arguments_[index].row_length > 0)
      Fail(absl::StrCat(": its ", name, " is a list, but it must be a number"));
    return Guarded(arguments_[index].node, name, rule);
  }

  CompiledLaw Plain(const Distribution& distribution) {
    return {distribution, AddDraw(distribution, column_, graph_)};
  }
  CompiledLaw Then(Operation operation, const CompiledLaw& law) {
    return {law.distribution, Make(operation, law.value)};
  }
  CompiledLaw Scaled(const CompiledLaw& law, NodeId scale) {
    return {law.distribution, Make(kMultiply, scale, law.value)};
  }
  CompiledLaw Shifted(const CompiledLaw& law, NodeId location, NodeId scale) {
    return {law.distribution, Make(kAdd, location, Scaled(law, scale).value)};
  }

  NodeId Curve(NodeId score, absl::FunctionRef<double(double)> function) {
    constexpr double kCell = 2 * kCurveReach / kCurveCells;
    std::vector<double> row;
    for (size_t point = 0; point <= kCurveCells; ++point) {
      row.push_back(function(2 * std::sinh(point * kCell - kCurveReach)));
    }
    const NodeId half = Make(kMultiply, graph_.Constant(0.5), score);
    const NodeId root = Make(kSqrt, Make(kAdd, graph_.Constant(1), Make(kMultiply, half, half)));
    const NodeId place =
        Make(kAdd, Make(kLog, Make(kAdd, half, root)), graph_.Constant(kCurveReach));
    return Make(kCubic, graph_.Constant(graph_.AddRow(row)),
                Make(kMultiply, place, graph_.Constant(1 / kCell)));
  }

  // A list of the outcomes if they are fixed and few enough, and otherwise a formula of a score.
  CompiledLaw Count(Operation operation, NodeId first, NodeId second, absl::string_view needs) {
    if (constant()) {
      DiscreteNoise listed;
      const CountLaw law{operation, Number(first), Number(second), *graph_.tables()};
      if (law.List({-kInfinity, kInfinity}, kMaxDiscreteValues, listed.values,
                   listed.probabilities)) {
        if (std::isnan(listed.values[0])) Fail(absl::StrCat(" needs ", needs));
        return Plain(listed);
      }
    }
    const NodeId count = Make(operation, Plain(NormalNoise()).value, first, second);
    programs_.rules[count] = absl::StrCat(field_, " needs ", needs);
    return {NormalNoise(), count};
  }

  const std::string& field_;
  const std::vector<Argument>& arguments_;
  const size_t column_;
  MarkovPrograms& programs_;
  ExpressionGraph& graph_;
  // The first fault.
  absl::Status status_;
};

struct Law {
  absl::string_view name;
  absl::string_view parameters;
  // Zero for one or more.
  size_t count;
  CompiledLaw (LawBuilder::*build)();
};

constexpr Law kLaws[] = {
    {"bernoulli", "p", 1, &LawBuilder::Bernoulli},
    {"beta", "a, b", 2, &LawBuilder::Beta},
    {"binomial", "trials, p", 2, &LawBuilder::Binomial},
    {"categorical", "p0, p1, ...", 0, &LawBuilder::Categorical},
    {"exponential", "rate", 1, &LawBuilder::Exponential},
    {"gamma", "shape, scale", 2, &LawBuilder::Gamma},
    {"geometric", "p", 1, &LawBuilder::Geometric},
    {"gumbel", "location, scale", 2, &LawBuilder::Gumbel},
    {"lognormal", "log_mean, log_deviation", 2, &LawBuilder::Lognormal},
    {"normal", "mean, deviation", 2, &LawBuilder::Normal},
    {"poisson", "mean", 1, &LawBuilder::Poisson},
    {"uniform", "min, max", 2, &LawBuilder::Uniform},
};

void AppendForm(std::string* text, const Law& law) {
  absl::StrAppend(text, law.name, "(", law.parameters, ")");
}

}  // namespace

absl::StatusOr<CompiledLaw> CompileLaw(const std::string& field, const ParsedCall& call,
                                       size_t column, MarkovPrograms& programs) {
  const Law* law = std::ranges::find(kLaws, call.name, &Law::name);
  if (law == std::end(kLaws)) {
    return absl::InvalidArgumentError(absl::StrCat(field, ": unknown law '", call.name,
                                                   "'; the laws are ",
                                                   absl::StrJoin(kLaws, ", ", AppendForm)));
  }
  const size_t count = call.arguments.size();
  if (law->count > 0 ? count != law->count : count == 0) {
    std::string fault = absl::StrCat(
        field, " has ", count, count == 1 ? " parameter" : " parameters", ", but the law is ");
    AppendForm(&fault, *law);
    return absl::InvalidArgumentError(fault);
  }
  LawBuilder builder(field, call, column, programs);
  const CompiledLaw compiled = (builder.*law->build)();
  KTD_RETURN_IF_ERROR(builder.status());
  return compiled;
}

NodeId AddDraw(const Distribution& distribution, size_t column, ExpressionGraph& graph) {
  const bool continuous = std::holds_alternative<NormalNoise>(distribution) ||
                          std::holds_alternative<UniformNoise>(distribution);
  return graph.Column(column, kNoiseTag | (continuous ? kContinuousNoiseTag : 0U));
}

}  // namespace kerneltd
