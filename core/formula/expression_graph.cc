#include "core/formula/expression_graph.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <iterator>

#include "core/support/sort_unique.h"

namespace kerneltd {
namespace {

// Up to here, multiplying out is faster than std::pow and as accurate to a few bits.
constexpr double kMaxMultipliedPower = 8;

}  // namespace

NodeId ExpressionGraph::Intern(const Node& node) {
  const auto [entry, added] =
      known_.try_emplace({node.operation, node.operands, std::bit_cast<uint64_t>(node.number)},
                         static_cast<NodeId>(nodes_.size()));
  if (added) nodes_.push_back(node);
  return entry->second;
}

NodeId ExpressionGraph::Constant(double value) { return Intern({.number = value}); }

NodeId ExpressionGraph::Column(size_t index, uint32_t tags) {
  return Intern({Operation::kColumn, {}, static_cast<double>(index), tags});
}

NodeId ExpressionGraph::Scalar(size_t index, uint32_t tags) {
  return Intern({Operation::kScalar, {}, static_cast<double>(index), tags});
}

NodeId ExpressionGraph::Make(Operation operation, NodeId first, NodeId second, NodeId third) {
  Node node{operation, {first, second, third}};
  bool constant = true;
  for (NodeId operand : std::span(node.operands).first(OperandCount(operation))) {
    node.tags |= nodes_[operand].tags;
    constant = constant && IsConstant(operand);
  }
  if (constant) {
    double value = 0;
    Apply(operation, &nodes_[first].number, &nodes_[second].number, &nodes_[third].number, *tables_,
          {&value, 1});
    return Constant(value);
  }
  if (operation == Operation::kPower && IsConstant(second)) {
    return ConstantPower(first, nodes_[second].number);
  }
  if (const std::optional<NodeId> exact = FromRest(operation, first, second)) return *exact;
  return Intern(node);
}

std::optional<NodeId> ExpressionGraph::FromRest(Operation operation, NodeId first, NodeId second) {
  const auto is_one = [&](NodeId id) { return IsConstant(id) && nodes_[id].number == 1; };
  if (operation == Operation::kSubtract) {
    if (is_one(first) && rests_.contains(second)) return rests_[second];
    if (is_one(second) && rests_.contains(first)) return Make(Operation::kNegate, rests_[first]);
  }
  if (operation == Operation::kLog1p && nodes_[first].operation == Operation::kNegate) {
    const auto rest = rests_.find(nodes_[first].operands[0]);
    if (rest != rests_.end()) return Make(Operation::kLog, rest->second);
  }
  return std::nullopt;
}

NodeId ExpressionGraph::Compare(Operation ordering, NodeId left, NodeId right) {
  const Operation other = ordering == Operation::kLess ? Operation::kLessOrEqual : Operation::kLess;
  if (!known_.contains({other, {right, left}, 0})) return Make(ordering, left, right);
  return Make(Operation::kSubtract, Constant(1), Make(other, right, left));
}

NodeId ExpressionGraph::ConstantPower(NodeId base, double exponent) {
  if (exponent == 0.5) return Make(Operation::kSqrt, base);
  if (std::isfinite(exponent) && exponent != std::floor(exponent)) {
    const NodeId logarithm = Make(Operation::kLog, base);
    return Make(Operation::kExp, Make(Operation::kMultiply, Constant(exponent), logarithm));
  }
  if (exponent != 0 && std::abs(exponent) <= kMaxMultipliedPower) {
    NodeId product = base;
    for (int factors = 1; factors < std::abs(exponent); ++factors) {
      product = Make(Operation::kMultiply, product, base);
    }
    return exponent > 0 ? product : Make(Operation::kDivide, Constant(1), product);
  }
  return Intern({Operation::kPower, {base, Constant(exponent)}, 0, nodes_[base].tags});
}

std::vector<bool> ExpressionGraph::Needed(std::span<const NodeId> outputs,
                                          std::span<const NodeId> given) const {
  std::vector<bool> needed(nodes_.size());
  for (NodeId id : Below(outputs, given)) needed[id] = true;
  return needed;
}

std::vector<NodeId> ExpressionGraph::Below(std::span<const NodeId> outputs,
                                           std::span<const NodeId> given) const {
  std::vector<bool> known(nodes_.size());
  for (NodeId id : given) known[id] = true;
  std::vector<bool> met(nodes_.size());
  std::vector<NodeId> below;
  const auto meet = [&](NodeId id) {
    if (!met[id]) below.push_back(id);
    met[id] = true;
  };
  std::ranges::for_each(outputs, meet);
  for (size_t next = 0; next < below.size();) {
    const NodeId id = below[next++];
    if (!known[id]) std::ranges::for_each(Operands(id), meet);
  }
  std::ranges::sort(below);
  return below;
}

std::vector<NodeId> ExpressionGraph::Frontier(std::span<const NodeId> outputs,
                                              absl::FunctionRef<bool(NodeId)> late) const {
  std::vector<NodeId> frontier(outputs.begin(), outputs.end());
  for (NodeId id : Below(outputs)) {
    if (late(id)) std::ranges::copy(Operands(id), std::back_inserter(frontier));
  }
  std::erase_if(frontier, [&](NodeId id) { return late(id) || IsConstant(id); });
  SortUnique(frontier);
  return frontier;
}

std::vector<NodeId> ExpressionGraph::Substitute(
    std::span<const NodeId> outputs, absl::FunctionRef<std::optional<NodeId>(NodeId)> replace) {
  const std::vector<bool> needed = Needed(outputs);
  std::vector<NodeId> copies(needed.size());
  for (NodeId id = 0; id < std::ssize(needed); ++id) {
    if (!needed[id]) continue;
    if (const std::optional<NodeId> replacement = replace(id)) {
      copies[id] = *replacement;
      continue;
    }
    Node node = nodes_[id];
    const int count = OperandCount(node.operation);
    for (int i = 0; i < count; ++i) node.operands[i] = copies[node.operands[i]];
    const auto [first, second, third] = node.operands;
    copies[id] = count == 0 ? id : Make(node.operation, first, second, third);
  }
  std::vector<NodeId> results;
  for (NodeId output : outputs) results.push_back(copies[output]);
  return results;
}

ExpressionGraph::Terms ExpressionGraph::SplitTerms(NodeId id, uint32_t tag) {
  // In order rather than by recursion, since definitions can chain to any depth.
  const std::vector<bool> needed = Needed({&id, 1});
  std::vector<Terms> terms(id + 1);
  for (NodeId node = 0; node <= id; ++node) {
    if (needed[node]) terms[node] = SplitNode(node, tag, terms);
  }
  return terms[id];
}

ExpressionGraph::Terms ExpressionGraph::SplitNode(NodeId id, uint32_t tag,
                                                  std::span<const Terms> earlier) {
  const NodeId zero = Constant(0);
  const Node node = nodes_[id];
  const auto tagged = [&](NodeId other) { return (nodes_[other].tags & tag) != 0; };
  if (!tagged(id)) return {id, zero};
  const auto [first, second, third] = node.operands;
  // Applies the operation to each part in turn, where it is linear in the operands that are split.
  const auto by_parts = [&](auto make) -> Terms {
    return {make(&Terms::without), make(&Terms::with)};
  };
  const Operation operation = node.operation;
  if (operation == Operation::kAdd || operation == Operation::kSubtract) {
    return by_parts([&](auto part) {
      const NodeId left = earlier[first].*part;
      return earlier[second].*part == zero ? left : Make(operation, left, earlier[second].*part);
    });
  }
  if (operation == Operation::kChoose && !tagged(first)) {
    return by_parts([&](auto part) {
      return Make(operation, first, earlier[second].*part, earlier[third].*part);
    });
  }
  const bool scaled = operation == Operation::kMultiply || operation == Operation::kDivide;
  if (operation == Operation::kNegate || (scaled && !tagged(second))) {
    if (earlier[first].without == zero) return {zero, id};
    return by_parts([&](auto part) { return Make(operation, earlier[first].*part, second); });
  }
  if (operation == Operation::kMultiply && !tagged(first) && earlier[second].without != zero) {
    return by_parts([&](auto part) { return Make(operation, first, earlier[second].*part); });
  }
  return {zero, id};
}

}  // namespace kerneltd
