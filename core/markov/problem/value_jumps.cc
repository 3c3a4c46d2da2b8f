#include "core/markov/problem/value_jumps.h"

#include <optional>

namespace kerneltd {
namespace {

// Each costs its own nodes in every state, though it matters only in those near it.
constexpr size_t kMaxNextOrderings = 4;

}  // namespace

bool IsOfState(const ExpressionGraph::Node& node) {
  return (node.tags & (kStateTag | kNoiseTag | kActionTag)) == kStateTag;
}

std::vector<NodeId> StateOrderings(const ExpressionGraph& graph, std::span<const NodeId> outputs) {
  const std::vector<bool> needed = graph.Needed(outputs);
  std::vector<NodeId> orderings;
  for (NodeId id = 0; id < std::ssize(needed); ++id) {
    if (needed[id] && IsOfState(graph[id]) && IsOrdering(graph[id].operation))
      orderings.push_back(id);
  }
  return orderings;
}

std::vector<NodeId> ValueNodes(const MarkovPrograms& programs) {
  std::vector<NodeId> outputs = {programs.terminal_when.node, programs.terminal_value.node};
  for (const auto& action : programs.actions) outputs.push_back(action.known_reward.node);
  return outputs;
}

std::vector<NodeId> OneStepOn(const MarkovPrograms& programs, std::span<const NodeId> nodes,
                              ExpressionGraph& graph) {
  return graph.Substitute(nodes, [&](NodeId id) -> std::optional<NodeId> {
    const ExpressionGraph::Node node = graph[id];
    if (node.operation == Operation::kScalar && node.number == kStepScalar) {
      return graph.Make(Operation::kAdd, id, graph.Constant(1));
    }
    if (node.operation != Operation::kColumn) return std::nullopt;
    return programs.next_state[static_cast<size_t>(node.number)].node;
  });
}

std::vector<NodeId> NextOrderings(const MarkovPrograms& programs, ExpressionGraph& graph) {
  const std::vector<NodeId> orderings = StateOrderings(graph, ValueNodes(programs));
  if (orderings.size() > kMaxNextOrderings) return {};
  return OneStepOn(programs, orderings, graph);
}

}  // namespace kerneltd
