#include "core/markov/query/branch_indicators.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <set>

#include "core/markov/problem/value_jumps.h"
#include "core/markov/query/outcomes.h"

namespace kerneltd {
namespace {

// Each doubles the functions to learn.
constexpr size_t kMostIndicators = 4;
// Following a comparison copies its formula, and cannot be interrupted.
constexpr size_t kMaxCandidates = 16;

// Whether it is true or false, by the continuous part of the state, before an action is chosen.
bool CanIndicate(const ExpressionGraph::Node& node) {
  return IsOfState(node) && (node.tags & kContinuousStateTag) != 0 &&
         (IsOrdering(node.operation) || IsEquality(node.operation)) &&
         node.operation != Operation::kSign;
}

// A comparison, then itself one step on, and so on for as long as it is known before the draw.
// Empty unless continuous noise then decides it.
std::vector<NodeId> UntilDrawn(const MarkovPrograms& programs, NodeId ordering,
                               ExpressionGraph& graph) {
  std::vector<NodeId> chain;
  while (CanIndicate(graph[ordering]) && chain.size() < kMostIndicators) {
    chain.push_back(ordering);
    ordering = OneStepOn(programs, {&ordering, 1}, graph).front();
  }
  return (graph[ordering].tags & kContinuousNoiseTag) != 0 ? chain : std::vector<NodeId>();
}

// A formula that is true where a step leaves what a comparison looks at as it was, as a running
// maximum often does for `m < 120`. Absent if none can, or if continuous noise never decides it.
std::optional<NodeId> WhereItStays(const MarkovPrograms& programs, NodeId ordering,
                                   ExpressionGraph& graph) {
  const NodeId next_ordering = OneStepOn(programs, {&ordering, 1}, graph).front();
  const Outcomes outcomes = OfOperands(graph[next_ordering], FindOutcomes(graph));
  if (!outcomes.sharp || !outcomes.smoothed) return std::nullopt;
  const auto gap = [&](NodeId id) {
    return graph.Make(Operation::kSubtract, graph[id].operands[0], graph[id].operands[1]);
  };
  const NodeId gap_now = gap(ordering);
  NodeId stays = graph.Make(Operation::kEqual, gap_now, gap(next_ordering));
  const std::vector<bool> needed = graph.Needed({&ordering, 1});
  for (NodeId id = 0; id < ordering; ++id) {
    const ExpressionGraph::Node node = graph[id];
    const bool continuous = (node.tags & kContinuousStateTag) != 0;
    if (!needed[id] || node.operation != Operation::kColumn || !continuous) continue;
    const NodeId next = programs.next_state[static_cast<size_t>(node.number)].node;
    const NodeId unchanged = WhereUnchanged(next, id, graph);
    if (unchanged == graph.Constant(0)) return std::nullopt;
    stays = graph.Make(Operation::kMin, stays, unchanged);
  }
  return stays;
}

// The indicators for equalities, such as `stock == 0` where a clamp makes that common.
std::set<NodeId> EqualityIndicators(const MarkovPrograms& programs, ExpressionGraph& graph) {
  const std::vector<bool> in_step = graph.Needed(programs.StepNodes());
  const std::vector<bool> in_values = graph.Needed(ValueNodes(programs));
  std::set<NodeId> indicators;
  size_t candidates = 0;
  for (NodeId id = 0; id < std::ssize(programs.graph); ++id) {
    const auto needs = [&](const std::vector<bool>& needed) {
      return id < std::ssize(needed) && needed[id];
    };
    if (!needs(in_step) && !needs(in_values)) continue;
    if (!IsEquality(graph[id].operation) || !CanIndicate(graph[id])) continue;
    if (++candidates > kMaxCandidates) return {};
    const std::vector<NodeId> chain = UntilDrawn(programs, id, graph);
    if (std::ssize(chain) >= (needs(in_step) ? 1 : 2)) {
      indicators.insert(chain.begin(), chain.end());
    } else if (WhereItStays(programs, id, graph)) {
      indicators.insert(id);
    }
  }
  return indicators;
}

std::vector<NodeId> FindIndicators(const MarkovPrograms& programs, ExpressionGraph& graph) {
  const std::vector<NodeId> in_step = StateOrderings(graph, programs.StepNodes());
  const std::vector<NodeId> in_values = StateOrderings(graph, ValueNodes(programs));
  std::set<NodeId> indicators;
  std::set<NodeId> staying;
  size_t candidates = 0;
  // A jump in a value is one in the continuation value only if the next step cannot smooth it.
  for (const auto& [orderings, shortest] : {std::pair(in_step, 1), std::pair(in_values, 2)}) {
    for (NodeId ordering : orderings) {
      if (!CanIndicate(graph[ordering])) continue;
      if (++candidates > kMaxCandidates) return {};
      const std::vector<NodeId> chain = UntilDrawn(programs, ordering, graph);
      if (std::ssize(chain) >= shortest) {
        indicators.insert(chain.begin(), chain.end());
      } else if (WhereItStays(programs, ordering, graph)) {
        staying.insert(ordering);
      }
    }
  }
  if (indicators.size() > kMostIndicators) return {};
  // These must not cost the others their place.
  for (std::set<NodeId> more : {staying, EqualityIndicators(programs, graph)}) {
    more.insert(indicators.begin(), indicators.end());
    if (more.size() <= kMostIndicators) indicators = more;
  }
  return {indicators.begin(), indicators.end()};
}

}  // namespace

Program BranchIndicatorsOf(const MarkovPrograms& programs) {
  ExpressionGraph graph = programs.graph;
  const std::vector<NodeId> indicators = FindIndicators(programs, graph);
  return {graph, indicators};
}

}  // namespace kerneltd
