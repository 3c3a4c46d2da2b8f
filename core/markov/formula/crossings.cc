#include "core/markov/formula/crossings.h"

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

  // `node` is a copy, since the graph grows.
  bool Undo(ExpressionGraph::Node node, NodeId value) {
    const auto [first, second, third] = node.operands;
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

}  // namespace

std::vector<Dependence> FindDependence(const ExpressionGraph& graph, size_t first_column) {
  std::vector<Dependence> dependence(graph.size());
  for (NodeId id = 0; id < std::ssize(dependence); ++id) {
    const ExpressionGraph::Node& node = graph[id];
    Dependence& own = dependence[id];
    if (node.operation == kColumn && node.number >= first_column) {
      own.reads = own.follows = uint64_t{1} << (static_cast<size_t>(node.number) - first_column);
    }
    for (NodeId operand : std::span(node.operands).first(OperandCount(node.operation))) {
      own.reads |= dependence[operand].reads;
      if (!IsOrdering(node.operation)) own.follows |= dependence[operand].follows;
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

}  // namespace kerneltd
