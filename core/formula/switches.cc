#include "core/formula/switches.h"

#include <algorithm>

namespace kerneltd {
namespace {

constexpr double kZero[] = {0};

std::optional<Switch> SwitchAt(NodeId id, ExpressionGraph& graph) {
  const Operation operation = graph[id].operation;
  const auto [first, second, third] = graph[id].operands;
  const Levels zero{.listed = kZero};
  const Levels whole{.whole_numbers_plus = operation == Operation::kRound ? 0.5 : 0};
  if (IsRounding(operation)) return Switch{id, first, whole, true, true};
  if (operation == Operation::kMod) {
    return Switch{id, graph.Make(Operation::kDivide, first, second), whole, true};
  }
  if (operation == Operation::kWrap) {
    const NodeId period = graph.Make(Operation::kSubtract, third, second);
    const NodeId past = graph.Make(Operation::kSubtract, first, second);
    return Switch{id, graph.Make(Operation::kDivide, past, period), whole, true};
  }
  if (operation == Operation::kInterpolate) {
    return Switch{id, first, {.listed = graph.tables()->Row(graph[second].number)}};
  }
  if (operation == Operation::kAtan2) return Switch{id, first, zero, true};
  if (operation == Operation::kAbs) return Switch{id, first, zero};
  if (operation == Operation::kSign) return Switch{id, first, zero, true, true};
  const bool compares = IsOrdering(operation) || IsEquality(operation);
  if (!compares && operation != Operation::kMin && operation != Operation::kMax) {
    return std::nullopt;
  }
  return Switch{id, graph.Make(Operation::kSubtract, first, second), zero, compares, compares};
}

}  // namespace

Switches FindSwitches(std::span<const NodeId> outputs, NodeId input, ExpressionGraph& graph,
                      absl::FunctionRef<bool(NodeId)> unknown) {
  Switches switches;
  std::vector<bool>& moves = switches.moved;
  moves.resize(graph.size());
  const auto is_moved = [&](NodeId id) -> bool { return moves[id]; };
  for (NodeId id : graph.Below(outputs)) {
    moves[id] = id == input || std::ranges::any_of(graph.Operands(id), is_moved);
    if (!moves[id] || unknown(id)) continue;
    // A count's outcomes are listed, and only their chances move.
    if (IsCount(graph[id].operation)) moves[id] = false;
    if (const std::optional<Switch> found = SwitchAt(id, graph)) {
      switches.list.push_back(*found);
      moves[id] = !found->step;
    }
  }
  switches.flat = std::ranges::none_of(outputs, is_moved);
  return switches;
}

}  // namespace kerneltd
