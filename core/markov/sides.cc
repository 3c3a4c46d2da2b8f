#include "core/markov/sides.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <set>

#include "core/markov/outcomes.h"
#include "core/markov/value_jumps.h"

namespace kerneltd {
namespace {

// Each doubles the functions to learn.
constexpr size_t kMaxSides = 4;
// Following a comparison copies its formula, and cannot be interrupted.
constexpr size_t kMaxCandidates = 16;

// Whether it is true or false, by the continuous part of the state, before an action is chosen.
bool CanBeSide(const ExpressionGraph::Node& node) {
  return IsOfState(node) && (node.tags & kContinuousStateTag) != 0 &&
         (IsOrdering(node.operation) || IsEquality(node.operation)) &&
         node.operation != Operation::kSign;
}

// A comparison, then itself one step on, and so on for as long as it is known before the draw.
// Empty unless continuous noise then decides it.
std::vector<NodeId> UntilDrawn(const MarkovPrograms& programs, NodeId ordering,
                               ExpressionGraph& graph) {
  std::vector<NodeId> chain;
  while (CanBeSide(graph[ordering]) && chain.size() < kMaxSides) {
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
  if (!outcomes.sharp || !outcomes.blurred) return std::nullopt;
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

// A side is learned on the other side too. A step that leaves what it compares as it was must keep
// the side even there, or the jump comes back. Gives the side at the next step with that done.
NodeId NextSide(const MarkovPrograms& programs, NodeId side, ExpressionGraph& graph) {
  const ExpressionGraph::Node now = graph[side];
  const std::vector<NodeId> next = OneStepOn(programs, std::span(now.operands).first(2), graph);
  const auto compare = [&](NodeId left, NodeId right) {
    return graph.Make(now.operation, left, right);
  };
  const std::optional<NodeId> stays = WhereItStays(programs, side, graph);
  if (!stays) return compare(next[0], next[1]);
  const auto kept = [&] {
    return graph.Make(Operation::kChoose, *stays, side, compare(next[0], next[1]));
  };
  if (IsEquality(now.operation)) return kept();

  // An extreme is compared part by part, so that its old value does not matter beyond its side.
  for (const size_t i : {0, 1}) {
    const ExpressionGraph::Node extreme = graph[next[i]];
    const bool greatest = extreme.operation == Operation::kMax;
    const auto [first, second, unused] = extreme.operands;
    if (!greatest && extreme.operation != Operation::kMin) continue;
    if (first != now.operands[i] && second != now.operands[i]) continue;
    const auto part = [&](NodeId id) {
      return i == 0 ? compare(id, next[1]) : compare(next[0], id);
    };
    const NodeId first_part = part(first);
    return graph.Make(greatest == (i == 0) ? Operation::kMin : Operation::kMax, first_part,
                      part(second));
  }
  return kept();
}

// The sides for equalities, such as `stock == 0` where a clamp makes that common.
std::set<NodeId> EqualitySides(const MarkovPrograms& programs, ExpressionGraph& graph) {
  const std::vector<bool> in_step = graph.Needed(programs.StepNodes());
  const std::vector<bool> in_values = graph.Needed(ValueNodes(programs));
  std::set<NodeId> sides;
  size_t candidates = 0;
  for (NodeId id = 0; id < std::ssize(programs.graph); ++id) {
    const auto needs = [&](const std::vector<bool>& needed) {
      return id < std::ssize(needed) && needed[id];
    };
    if (!needs(in_step) && !needs(in_values)) continue;
    if (!IsEquality(graph[id].operation) || !CanBeSide(graph[id])) continue;
    if (++candidates > kMaxCandidates) return {};
    const std::vector<NodeId> chain = UntilDrawn(programs, id, graph);
    if (std::ssize(chain) >= (needs(in_step) ? 1 : 2)) {
      sides.insert(chain.begin(), chain.end());
    } else if (WhereItStays(programs, id, graph)) {
      sides.insert(id);
    }
  }
  return sides;
}

}  // namespace

std::vector<NodeId> FindSides(const MarkovPrograms& programs, ExpressionGraph& graph) {
  const std::vector<NodeId> in_step = StateOrderings(graph, programs.StepNodes());
  const std::vector<NodeId> in_values = StateOrderings(graph, ValueNodes(programs));
  std::set<NodeId> sides;
  std::set<NodeId> staying;
  size_t candidates = 0;
  // A jump in a value is one in the continuation value only if the next step cannot smooth it.
  for (const auto& [orderings, shortest] : {std::pair(in_step, 1), std::pair(in_values, 2)}) {
    for (NodeId ordering : orderings) {
      if (!CanBeSide(graph[ordering])) continue;
      if (++candidates > kMaxCandidates) return {};
      const std::vector<NodeId> chain = UntilDrawn(programs, ordering, graph);
      if (std::ssize(chain) >= shortest) {
        sides.insert(chain.begin(), chain.end());
      } else if (WhereItStays(programs, ordering, graph)) {
        staying.insert(ordering);
      }
    }
  }
  if (sides.size() > kMaxSides) return {};
  // These must not cost the others their place.
  for (std::set<NodeId> more : {staying, EqualitySides(programs, graph)}) {
    more.insert(sides.begin(), sides.end());
    if (more.size() <= kMaxSides) sides = more;
  }
  return {sides.begin(), sides.end()};
}

void ReadSidesFromState(std::span<const NodeId> sides, MarkovPrograms& programs) {
  ExpressionGraph& graph = programs.graph;
  const size_t first = programs.next_state.size() - sides.size();
  for (size_t i = 0; i < sides.size(); ++i) {
    programs.next_state[first + i].node = NextSide(programs, sides[i], graph);
  }

  NodeId ends_next = OneStepOn(programs, {&programs.terminal_when.node, 1}, graph).front();
  const NodeId truly_ends_next = ends_next;
  std::vector<NodeId*> formulas = {&ends_next, &programs.drawn_reward.node,
                                   &programs.terminal_when.node, &programs.terminal_value.node};
  for (CompiledFormula& next : programs.next_state) formulas.push_back(&next.node);
  for (MarkovPrograms::Action& action : programs.actions) {
    formulas.insert(formulas.end(), {&action.allowed.node, &action.known_reward.node});
  }
  std::vector<NodeId> nodes;
  for (const NodeId* formula : formulas) nodes.push_back(*formula);
  nodes = graph.Substitute(nodes, [&](NodeId id) -> std::optional<NodeId> {
    const auto side = std::ranges::find(sides, id);
    if (side == sides.end()) return std::nullopt;
    return graph.Column(first + (side - sides.begin()), kStateTag);
  });
  for (size_t i = 0; i < nodes.size(); ++i) *formulas[i] = nodes[i];

  // Going on past an exit need not continue the values smoothly, so no step is taken from there.
  if (!IsOfState(graph[truly_ends_next]) || ends_next == truly_ends_next) return;
  const NodeId overruns =
      graph.Make(Operation::kChoose, ends_next, graph.Constant(0), truly_ends_next);
  NodeId& ends = programs.terminal_when.node;
  ends = graph.Make(Operation::kChoose, ends, ends, overruns);
}

}  // namespace kerneltd
