#include "core/markov/lattice/stored_formulas.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "core/markov/problem/markov_programs.h"

namespace kerneltd::lattice {
namespace {

// Far above what any problem's formulas give.
constexpr size_t kMostNodes = 1 << 20;

template <typename Rename>
LatticeFormulas::Term Renamed(LatticeFormulas::Term term, Rename rename) {
  term.coefficient = rename(term.coefficient);
  for (NodeId& feature : term.features) feature = rename(feature);
  return term;
}

std::optional<NodeId> AddInput(const FormulaNode& node, size_t column_count,
                               ExpressionGraph& graph) {
  if (node.operation == Operation::kConstant) return graph.Constant(node.number);
  if (node.operation == Operation::kScalar) {
    if (node.number == kActionScalar) return graph.Scalar(kActionScalar, kActionTag);
    return node.number == kStepScalar ? std::optional(graph.Scalar(kStepScalar)) : std::nullopt;
  }
  if (!(node.number >= 0 && node.number < column_count)) return std::nullopt;
  return graph.Column(static_cast<size_t>(node.number));
}

}  // namespace

LatticeFormulas ToStored(const ExpressionGraph& graph,
                         std::span<const LatticeFormulas::Term> terms) {
  std::vector<NodeId> outputs;
  for (const LatticeFormulas::Term& term : terms) {
    outputs.push_back(term.coefficient);
    outputs.insert(outputs.end(), term.features.begin(), term.features.end());
  }
  const std::vector<NodeId> needed = graph.Below(outputs);
  const auto rename = [&](NodeId id) {
    return static_cast<NodeId>(std::ranges::lower_bound(needed, id) - needed.begin());
  };
  LatticeFormulas stored;
  for (NodeId id : needed) {
    FormulaNode& node =
        stored.nodes.emplace_back(FormulaNode{graph[id].operation, {}, graph[id].number});
    std::ranges::transform(graph.Operands(id), node.operands.begin(), rename);
  }
  for (const LatticeFormulas::Term& term : terms) stored.terms.push_back(Renamed(term, rename));
  return stored;
}

absl::StatusOr<std::vector<LatticeFormulas::Term>> FromStored(const LatticeFormulas& stored,
                                                              size_t column_count,
                                                              ExpressionGraph& graph) {
  bool sound = stored.nodes.size() <= kMostNodes;
  std::vector<NodeId> added;
  const auto rename = [&](NodeId id) {
    sound &= id >= 0 && id < std::ssize(added);
    return sound ? added[id] : 0;
  };
  for (size_t index = 0; sound && index < stored.nodes.size(); ++index) {
    FormulaNode node = stored.nodes[index];
    const int count = OperandCount(node.operation);
    for (int i = 0; i < 3; ++i) node.operands[i] = i < count ? rename(node.operands[i]) : 0;
    const auto [first, second, third] = node.operands;
    const std::optional<NodeId> id = count > 0 ? graph.Make(node.operation, first, second, third)
                                               : AddInput(node, column_count, graph);
    sound &= id.has_value();
    added.push_back(id.value_or(0));
  }
  std::vector<LatticeFormulas::Term> terms;
  for (const LatticeFormulas::Term& term : stored.terms) terms.push_back(Renamed(term, rename));
  if (!sound) return absl::InvalidArgumentError("the model's formulas do not fit its problem");
  return terms;
}

}  // namespace kerneltd::lattice
