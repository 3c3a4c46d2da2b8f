#include "core/markov/query/outcomes.h"

#include <span>

#include "core/markov/problem/markov_programs.h"

namespace kerneltd {
namespace {

using enum Operation;

constexpr Outcomes kAnyDiscrete = {.discrete = true, .zero = true};

Outcomes Either(Outcomes first, Outcomes second) {
  return {first.discrete || second.discrete, first.zero || second.zero, first.sharp || second.sharp,
          first.smoothed || second.smoothed};
}

// Of a function that moves with both.
Outcomes Combined(Outcomes first, Outcomes second) {
  const bool discrete = first.discrete && second.discrete;
  return {.discrete = discrete,
          .zero = discrete,
          .sharp = (first.sharp && (second.sharp || second.discrete)) ||
                   (second.sharp && first.discrete),
          .smoothed = first.smoothed || second.smoothed};
}

Outcomes OfNode(const ExpressionGraph::Node& node, const std::vector<Outcomes>& earlier) {
  if (node.operation == kConstant) return {.discrete = true, .zero = node.number == 0};
  if (OperandCount(node.operation) == 0) {
    if ((node.tags & kContinuousStateTag) != 0) return {.sharp = true};
    return (node.tags & kContinuousNoiseTag) != 0 ? Outcomes{.smoothed = true} : kAnyDiscrete;
  }
  if (IsOrdering(node.operation) || IsRounding(node.operation)) return kAnyDiscrete;
  const auto [first, second, third] = node.operands;
  Outcomes outcomes = OfOperands(node, earlier);
  switch (node.operation) {
    case kEqual:
    case kNotEqual:
      return kAnyDiscrete;
    case kChoose:
      return Either(earlier[second], earlier[third]);
    case kMin:
    case kMax:
      return Either(earlier[first], earlier[second]);
    case kExp:
      outcomes.zero = false;
      return outcomes;
    case kNegate:
    case kAbs:
    case kSqrt:
      return earlier[first];
    case kMultiply:
    case kDivide:
      outcomes.zero = earlier[first].zero || (node.operation == kMultiply && earlier[second].zero);
      outcomes.discrete = outcomes.discrete || outcomes.zero;
      return outcomes;
    default:
      return outcomes;
  }
}

// WhereUnchanged for one node, given it for the earlier ones.
NodeId Unchanged(NodeId id, std::span<const NodeId> earlier, std::span<const Outcomes> outcomes,
                 ExpressionGraph& graph) {
  const NodeId never = graph.Constant(0);
  const ExpressionGraph::Node node = graph[id];
  const auto [first, second, third] = node.operands;
  const auto choose = [&](NodeId condition, NodeId then, NodeId otherwise) {
    return then == otherwise ? then : graph.Make(kChoose, condition, then, otherwise);
  };
  // `kept` passes through if `other` is the operation's neutral number.
  const auto through = [&](NodeId kept, NodeId other, double neutral) {
    const bool possible = graph.IsConstant(other) ? graph[other].number == neutral
                          : neutral == 0          ? outcomes[other].zero
                                                  : outcomes[other].discrete;
    if (!possible || earlier[kept] == never) return never;
    return choose(graph.Make(kEqual, other, graph.Constant(neutral)), earlier[kept], never);
  };
  const double neutral = node.operation == kMultiply || node.operation == kDivide ? 1 : 0;
  switch (node.operation) {
    case kChoose:
      return choose(first, earlier[second], earlier[third]);
    case kMin:
    case kMax:
      return choose(graph.Make(kEqual, id, first), earlier[first], earlier[second]);
    case kSubtract:
    case kDivide:
      return through(first, second, neutral);
    case kAdd:
    case kMultiply: {
      const NodeId one_way = through(first, second, neutral);
      const NodeId other_way = through(second, first, neutral);
      return other_way == never ? one_way : graph.Make(kMax, one_way, other_way);
    }
    default:
      return never;
  }
}

}  // namespace

std::vector<Outcomes> FindOutcomes(const ExpressionGraph& graph) {
  std::vector<Outcomes> outcomes;
  outcomes.reserve(graph.size());
  for (NodeId id = 0; id < std::ssize(graph); ++id) outcomes.push_back(OfNode(graph[id], outcomes));
  return outcomes;
}

Outcomes OfOperands(const ExpressionGraph::Node& node, const std::vector<Outcomes>& outcomes) {
  const bool lone = OperandCount(node.operation) == 1;
  return Combined(outcomes[node.operands[0]], lone ? kAnyDiscrete : outcomes[node.operands[1]]);
}

NodeId WhereUnchanged(NodeId next, NodeId column, ExpressionGraph& graph) {
  const std::vector<Outcomes> outcomes = FindOutcomes(graph);
  const std::vector<bool> needed = graph.Needed({&next, 1});
  std::vector<NodeId> unchanged(needed.size(), graph.Constant(0));
  unchanged[column] = graph.Constant(1);
  for (NodeId id = column + 1; id <= next; ++id) {
    if (needed[id] && outcomes[id].sharp) unchanged[id] = Unchanged(id, unchanged, outcomes, graph);
  }
  return unchanged[next];
}

}  // namespace kerneltd
