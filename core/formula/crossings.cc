#include "core/formula/crossings.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <set>
#include <utility>

namespace kerneltd {
namespace {

using enum Operation;

// Branches can double the equations at every level, and definitions can chain to any depth.
constexpr size_t kMaxEquations = 256;

// Undoes one operation after another, from the outside in.
class Solver {
 public:
  Solver(uint64_t bit, std::span<const Dependence> dependence, ExpressionGraph& graph)
      : bit_(bit), dependence_(dependence), graph_(graph) {}

  std::optional<std::vector<NodeId>> Solve(NodeId left, NodeId right) {
    if (Reads(right)) std::swap(left, right);
    if (Reads(right)) return std::nullopt;
    Equate(left, right);
    std::vector<NodeId> solutions;
    for (size_t i = 0; i < equations_.size(); ++i) {
      const auto [unknown, value] = equations_[i];
      if (graph_[unknown].operation == kColumn) {
        solutions.push_back(value);
      } else if (i >= kMaxEquations || !Undo(graph_[unknown], value)) {
        return std::nullopt;
      }
    }
    return solutions;
  }

 private:
  // Nodes that were added for solving have no entry.
  bool Reads(NodeId id) const {
    return id < std::ssize(dependence_) && (dependence_[id].reads & bit_) != 0;
  }

  void Equate(NodeId unknown, NodeId value) {
    if ((dependence_[unknown].follows & bit_) != 0) equations_.emplace_back(unknown, value);
  }

  void EquateToEitherSign(NodeId unknown, NodeId value) {
    Equate(unknown, value);
    Equate(unknown, graph_.Make(kNegate, value));
  }

  bool NeverEquals(const ExpressionGraph::Node& node, double value) const {
    if (node.operation == kAbs || node.operation == kSqrt) return value < 0;
    if (node.operation != kMin && node.operation != kMax) return false;
    return std::ranges::any_of(std::span(node.operands).first(2), [&](NodeId id) {
      const double limit = graph_[id].number;
      return graph_.IsConstant(id) && (node.operation == kMin ? value > limit : value < limit);
    });
  }

  // `node` is a copy, since the graph grows.
  bool Undo(ExpressionGraph::Node node, NodeId value) {
    const auto [first, second, third] = node.operands;
    if (graph_.IsConstant(value) && NeverEquals(node, graph_[value].number)) return true;
    switch (node.operation) {
        // clang-format off
      case kNegate: Equate(first, graph_.Make(kNegate, value)); return true;
      case kAbs: EquateToEitherSign(first, value); return true;
      case kSqrt: Equate(first, graph_.Make(kMultiply, value, value)); return true;
      case kExp: Equate(first, graph_.Make(kLog, value)); return true;
      case kLog: Equate(first, graph_.Make(kExp, value)); return true;
      case kNormalCdf: Equate(first, graph_.Make(kNormalQuantile, value)); return true;
      // clang-format on
      case kMin:
      case kMax:
        Equate(first, value);
        Equate(second, value);
        return true;
      case kChoose:
        Equate(second, value);
        Equate(third, value);
        return (dependence_[first].follows & bit_) == 0;
      default:
        return UndoArithmetic(node.operation, first, second, value);
    }
  }

  bool UndoArithmetic(Operation operation, NodeId first, NodeId second, NodeId value) {
    if (operation == kMultiply && first == second) {
      EquateToEitherSign(first, graph_.Make(kSqrt, value));
      return true;
    }
    if (operation < kAdd || operation > kDivide || (Reads(first) && Reads(second))) return false;
    const auto [unknown, known] =
        Reads(first) ? std::pair(first, second) : std::pair(second, first);
    if (operation == kAdd || operation == kMultiply) {
      Equate(unknown, graph_.Make(operation == kAdd ? kSubtract : kDivide, value, known));
    } else if (unknown == first) {
      Equate(unknown, graph_.Make(operation == kSubtract ? kAdd : kMultiply, value, known));
    } else {
      Equate(unknown, graph_.Make(operation, known, value));
      // A quotient also passes any value at its pole.
      if (operation == kDivide) Equate(unknown, graph_.Constant(0));
    }
    return true;
  }

  uint64_t bit_;
  std::span<const Dependence> dependence_;
  ExpressionGraph& graph_;
  // Each is a node that follows the column, and the value that it must have.
  std::vector<std::pair<NodeId, NodeId>> equations_;
};

// `plain` must be a plain function of one column.
double ValueAt(NodeId plain, double column, ExpressionGraph& graph) {
  const auto fix = [&](NodeId id) {
    return graph[id].operation == kColumn ? std::optional(graph.Constant(column)) : std::nullopt;
  };
  return graph[graph.Substitute(std::span(&plain, 1), fix).front()].number;
}

}  // namespace

std::vector<Dependence> FindDependence(const ExpressionGraph& graph, size_t first_column) {
  std::vector<Dependence> dependence(graph.size());
  for (NodeId id = 0; id < std::ssize(dependence); ++id) {
    const ExpressionGraph::Node& node = graph[id];
    Dependence& own = dependence[id];
    if (node.operation == kColumn && node.number >= first_column &&
        node.number < first_column + 64) {
      own.reads = own.follows = uint64_t{1} << (static_cast<size_t>(node.number) - first_column);
    }
    const Dependence& first = dependence[node.operands[0]];
    own.step = IsOrdering(node.operation) ||
               (IsRounding(node.operation) && first.plain && std::has_single_bit(first.reads));
    const bool input = node.operation == kColumn || node.operation == kScalar;
    own.plain = input ? own.reads != 0 : !own.step;
    for (NodeId operand : std::span(node.operands).first(OperandCount(node.operation))) {
      own.reads |= dependence[operand].reads;
      own.plain = own.plain && dependence[operand].plain;
      if (!own.step) own.follows |= dependence[operand].follows;
    }
  }
  return dependence;
}

std::optional<std::vector<NodeId>> SolveForCrossings(NodeId ordering, uint64_t bit,
                                                     std::span<const Dependence> dependence,
                                                     ExpressionGraph& graph) {
  const ExpressionGraph::Node node = graph[ordering];
  const NodeId right = node.operation == kSign ? graph.Constant(0) : node.operands[1];
  return Solver(bit, dependence, graph).Solve(node.operands[0], right);
}

std::optional<std::vector<NodeId>> SolveForJumps(NodeId rounding, Interval range, size_t limit,
                                                 std::span<const Dependence> dependence,
                                                 ExpressionGraph& graph) {
  const NodeId operand = graph[rounding].operands[0];
  const double offset = graph[rounding].operation == kRound ? 0.5 : 0;
  const double middle = ValueAt(operand, std::midpoint(range.low, range.high), graph);
  if (!std::isfinite(middle)) return std::nullopt;
  const double below = std::floor(middle - offset) + offset;
  std::set<NodeId> jumps;
  size_t levels = 0;
  // The operand is continuous, so it meets no level beyond the first that it misses.
  for (auto [level, direction] : {std::pair(below, -1), std::pair(below + 1, 1)}) {
    for (bool met = true; met; level += direction) {
      auto crossings = Solver(dependence[operand].reads, dependence, graph)
                           .Solve(operand, graph.Constant(level));
      if (!crossings) return std::nullopt;
      std::erase_if(*crossings, [&](NodeId id) { return !range.Contains(graph[id].number); });
      jumps.insert(crossings->begin(), crossings->end());
      met = !crossings->empty();
      if (met && ++levels > limit) return std::nullopt;
    }
  }
  return std::vector(jumps.begin(), jumps.end());
}

}  // namespace kerneltd
