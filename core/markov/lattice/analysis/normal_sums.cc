#include "core/markov/lattice/analysis/normal_sums.h"

#include <cmath>
#include <optional>
#include <variant>

namespace kerneltd::lattice {
namespace {

struct NormalSum {
  NormalNoise law;
  NodeId first_draw = 0;
  bool several = false;
};

const NormalNoise* LawOf(const MarkovSpec& spec, const FormulaNode& node) {
  const size_t first_draw = spec.state.size() + spec.controls.size();
  if (node.operation != Operation::kColumn || node.number < first_draw) return nullptr;
  const NoiseVariable& noise = spec.noise[static_cast<size_t>(node.number) - first_draw];
  const auto* law = std::get_if<NormalNoise>(&noise.distribution);
  return law && law->standard_deviation > 0 ? law : nullptr;
}

NormalSum Scaled(NormalSum sum, double factor) {
  sum.law = {factor * sum.law.mean, std::abs(factor) * sum.law.standard_deviation};
  return sum;
}

// `first` and `second` are the node's operands, where it alone reads them.
std::optional<NormalSum> Combined(const ExpressionGraph& graph, const FormulaNode& node,
                                  const std::optional<NormalSum>& first,
                                  const std::optional<NormalSum>& second) {
  const auto [left, right, unused] = node.operands;
  const Operation operation = node.operation;
  if (operation == Operation::kNegate && first) return Scaled(*first, -1);
  if (operation == Operation::kMultiply && second && graph.IsConstant(left)) {
    return Scaled(*second, graph[left].number);
  }
  if (first && graph.IsConstant(right)) {
    if (operation == Operation::kMultiply) return Scaled(*first, graph[right].number);
    if (operation == Operation::kDivide) return Scaled(*first, 1 / graph[right].number);
  }
  if (!first || !second || (operation != Operation::kAdd && operation != Operation::kSubtract)) {
    return std::nullopt;
  }
  return NormalSum{{first->law.mean + (operation == Operation::kAdd ? 1 : -1) * second->law.mean,
                    std::hypot(first->law.standard_deviation, second->law.standard_deviation)},
                   first->first_draw,
                   true};
}

}  // namespace

std::vector<NodeId> MergeNormalSums(const MarkovSpec& spec, std::span<const NodeId> outputs,
                                    ExpressionGraph& graph) {
  const std::vector<NodeId> nodes = graph.Below(outputs);
  std::vector<int> readers(graph.size());
  for (NodeId output : outputs) ++readers[output];
  for (NodeId id : nodes) {
    for (NodeId operand : graph.Operands(id)) ++readers[operand];
  }
  std::vector<std::optional<NormalSum>> sums(graph.size());
  const auto own = [&](NodeId id) { return readers[id] == 1 ? sums[id] : std::nullopt; };
  for (NodeId id : nodes) {
    const FormulaNode& node = graph[id];
    const NormalNoise* law = LawOf(spec, node);
    sums[id] = law ? NormalSum{*law, id}
                   : Combined(graph, node, own(node.operands[0]), own(node.operands[1]));
  }
  return graph.Substitute(outputs, [&](NodeId id) -> std::optional<NodeId> {
    const std::optional<NormalSum>& sum = sums[id];
    if (!sum || !sum->several) return std::nullopt;
    const NormalNoise draw = *LawOf(spec, graph[sum->first_draw]);
    const double factor = sum->law.standard_deviation / draw.standard_deviation;
    const NodeId scaled = graph.Make(Operation::kMultiply, graph.Constant(factor), sum->first_draw);
    return graph.Make(Operation::kAdd, scaled, graph.Constant(sum->law.mean - factor * draw.mean));
  });
}

}  // namespace kerneltd::lattice
