#ifndef CORE_FORMULA_EXPRESSION_GRAPH_H_
#define CORE_FORMULA_EXPRESSION_GRAPH_H_

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "core/formula/formula_node.h"
#include "core/formula/operation.h"
#include "core/formula/tables.h"

namespace kerneltd {

// Formulas as one graph, in which equal subexpressions are one node and constants are folded.
class ExpressionGraph {
 public:
  using Node = FormulaNode;

  NodeId Constant(double value);
  // Inputs: one with a value for each row, and one with the same value in all.
  NodeId Column(size_t index, uint32_t tags = 0);
  NodeId Scalar(size_t index, uint32_t tags = 0);
  NodeId Make(Operation operation, NodeId first, NodeId second = 0, NodeId third = 0);
  // Make for kLess or kLessOrEqual, but in terms of the opposite comparison if there is one, so
  // that the two count as one jump.
  NodeId Compare(Operation ordering, NodeId left, NodeId right);
  // From now on `rest` stands for 1 - `share`, whose digits the subtraction would lose.
  void SetRest(NodeId share, NodeId rest) { rests_[share] = rest; }

  // Adds a row to the tables, and returns its handle. Copies of the graph, and programs, share the
  // tables, so every row must be added before there are any.
  double AddRow(std::span<const double> row) { return tables_->Add(row); }
  std::shared_ptr<const Tables> tables() const { return tables_; }

  const Node& operator[](NodeId id) const { return nodes_[id]; }
  size_t size() const { return nodes_.size(); }
  bool IsConstant(NodeId id) const { return nodes_[id].operation == Operation::kConstant; }

  std::span<const NodeId> Operands(NodeId id) const {
    return std::span(nodes_[id].operands).first(OperandCount(nodes_[id].operation));
  }

  // For each node, whether any of `outputs` needs it when the values of `given` are known.
  std::vector<bool> Needed(std::span<const NodeId> outputs,
                           std::span<const NodeId> given = {}) const;
  // The same nodes as an ascending list.
  std::vector<NodeId> Below(std::span<const NodeId> outputs,
                            std::span<const NodeId> given = {}) const;
  // Where `outputs` pass from nodes that are `late` to ones that are not: the operands, and the
  // outputs themselves, that are neither late nor constant. Ascending.
  std::vector<NodeId> Frontier(std::span<const NodeId> outputs,
                               absl::FunctionRef<bool(NodeId)> late) const;

  // What each of `outputs` becomes if the nodes for which `replace` gives another are replaced.
  std::vector<NodeId> Substitute(std::span<const NodeId> outputs,
                                 absl::FunctionRef<std::optional<NodeId>(NodeId)> replace);

  // Two nodes that sum to `id`. `without` holds the terms that read no input with `tag`.
  struct Terms {
    NodeId without = 0;
    NodeId with = 0;
  };
  Terms SplitTerms(NodeId id, uint32_t tag);

 private:
  NodeId Intern(const Node& node);
  std::optional<NodeId> FromRest(Operation operation, NodeId first, NodeId second);
  NodeId ConstantPower(NodeId base, double exponent);
  Terms SplitNode(NodeId id, uint32_t tag, std::span<const Terms> earlier);

  std::shared_ptr<Tables> tables_ = std::make_shared<Tables>();
  std::vector<Node> nodes_;
  absl::flat_hash_map<std::tuple<Operation, std::array<NodeId, 3>, uint64_t>, NodeId> known_;
  absl::flat_hash_map<NodeId, NodeId> rests_;
};

}  // namespace kerneltd

#endif  // CORE_FORMULA_EXPRESSION_GRAPH_H_
