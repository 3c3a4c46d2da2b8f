#include "core/markov/lattice/accuracy/hidden_payoffs.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <optional>
#include <vector>

#include "core/formula/fine_structure.h"
#include "core/markov/lattice/analysis/input_sample.h"
#include "core/support/sort_unique.h"

namespace kerneltd::lattice {
namespace {

constexpr size_t kLines = 32;
// In widths of the box.
constexpr double kNarrowest = 1e-11;
constexpr size_t kMostPointsOnALine = 1024;
// What is hidden counts at each step of the process, up to this many.
constexpr double kMostSteps = 1000;

struct Watched {
  NodeId node = 0;
  // It counts only where this holds.
  NodeId condition = 0;
  // What a change of 1 in it may do to a value.
  double worth = 1;
  // Whether a change for the worse does nothing, since another action avoids it.
  bool avoidable = false;

  friend auto operator<=>(const Watched&, const Watched&) = default;
};

std::vector<Watched> WatchedFormulas(const Analysis& analysis, double scale,
                                     ExpressionGraph& graph) {
  const Formulas& formulas = analysis.formulas;
  const MarkovPrograms& programs = analysis.programs();
  const NodeId always = graph.Constant(1);
  const NodeId ends = programs.terminal_when.node;
  std::vector<Watched> watched = {
      {ends, always, scale},
      {programs.terminal_value.node, analysis.spec().horizon > 0 ? always : ends}};
  const auto add_reward = [&](NodeId node, NodeId condition, bool own) {
    watched.push_back({node, condition, 1, own || formulas.ReadsOf(node).action});
  };
  add_reward(formulas.drawn_reward(), formulas.goes_on(), false);
  for (const MarkovPrograms::Action& action : programs.actions) {
    add_reward(action.known_reward.node, action.allowed.node, action.stops);
  }
  const Box box = analysis.spec().box();
  for (size_t variable = 0; variable < box.size(); ++variable) {
    if (box[variable].width() == 0) continue;
    watched.push_back(
        {formulas.next()[variable], formulas.goes_on(), scale / box[variable].width()});
  }
  SortUnique(watched);
  return watched;
}

// Nodes stand wherever a formula of one continuous variable has a detail.
bool ReadsAnotherContinuous(const Analysis& analysis, NodeId node, size_t variable) {
  const Reads reads = analysis.formulas.ReadsOf(node);
  for (size_t other = 0; other < analysis.spec().state.size(); ++other) {
    const bool continuous = !analysis.spec().state[other].integer;
    if (other != variable && continuous && Has(reads.variables, other)) return true;
  }
  return false;
}

// Integrates how far the values at `points` rise above those at both of the `nodes` around them.
// `points` holds the nodes, on each of its rows.
double Excess(const RowPoints& points, std::span<const double> values,
              const std::vector<double>& nodes) {
  double total = 0;
  for (size_t first = 0, last = 1; last < points.size(); ++last) {
    if (!std::ranges::binary_search(nodes, points[last].at)) continue;
    for (size_t i = first + 1; i < last && points[first].row == points[last].row; ++i) {
      if (!std::isfinite(values[first] + values[i] + values[last])) continue;
      const double excess = values[i] - std::max(values[first], values[last]);
      total += std::max(excess, 0.0) * (points[i + 1].at - points[i - 1].at) / 2;
    }
    first = last;
  }
  return total;
}

}  // namespace

double HiddenError(const Analysis& analysis, size_t variable, const TentAxis& axis, double scale) {
  const Formulas& formulas = analysis.formulas;
  const MarkovSpec& spec = analysis.spec();
  ExpressionGraph graph = formulas.graph();
  const std::vector<Watched> watched = WatchedFormulas(analysis, scale, graph);
  std::vector<NodeId> outputs(watched.size());
  std::ranges::transform(watched, outputs.begin(), &Watched::node);
  const std::vector<Detail> details =
      FindFineStructure(outputs, formulas.inputs()[variable], graph).details;
  const auto oblique = [&](const Detail& detail) {
    return ReadsAnotherContinuous(analysis, detail.node, variable);
  };
  if (spec.state[variable].integer || std::ranges::none_of(details, oblique)) return 0;

  const Interval box = spec.box()[variable];
  std::vector<double> nodes = axis.nodes;
  std::erase_if(nodes, [&](double node) { return !box.Contains(node); });
  RowPoints scan;
  for (double node : nodes) scan.push_back({0, node});
  scan = ForEachRow(scan, kLines);
  const Columns settings = SampleInputs(formulas, spec.box(), {.count = kLines});
  const double narrowest = kNarrowest * box.width();
  for (const Detail& detail : details) {
    const Program argument(graph, {&detail.argument, 1}, formulas.inputs());
    const std::optional<RowPoints> found = Resolve(
        [&](const RowPoints& points) { return FirstAlong(argument, settings, variable, points); },
        detail.shape, scan, {.narrowest = narrowest, .most_points = kLines * kMostPointsOnALine});
    if (found) AddBothSides(*found, narrowest, scan);
  }

  const Columns inputs = Along(settings, variable, scan);
  const NodeId undefined = graph.Constant(std::numeric_limits<double>::quiet_NaN());
  double hidden = 0;
  for (const Watched& own : watched) {
    const NodeId counted = graph.Make(Operation::kChoose, own.condition, own.node, undefined);
    const std::array<NodeId, 2> signs = {counted, graph.Make(Operation::kNegate, counted)};
    const Columns values = Program(graph, signs, formulas.inputs()).Run(inputs);
    const double stray =
        Excess(scan, values[0], nodes) + (own.avoidable ? 0 : Excess(scan, values[1], nodes));
    hidden += own.worth * stray / (kLines * box.width());
  }
  const double steps = spec.horizon > 0 ? spec.horizon : kMostSteps;
  return hidden * std::min(steps, 1 / (1 - analysis.discount));
}

}  // namespace kerneltd::lattice
