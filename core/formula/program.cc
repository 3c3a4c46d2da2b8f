#include "core/formula/program.h"

#include <algorithm>
#include <limits>
#include <memory>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"

namespace kerneltd {
namespace {

// Long enough to hide the dispatch, and short enough for a typical program to stay in L1.
constexpr size_t kBlockRows = 128;
constexpr NodeId kAlive = std::numeric_limits<NodeId>::max();

using Nodes = std::vector<std::pair<NodeId, FormulaNode>>;

// For each node, the last one that reads it. Outputs and inputs never give up their slots.
absl::flat_hash_map<NodeId, NodeId> LastReaders(const Nodes& nodes,
                                                std::span<const NodeId> outputs) {
  absl::flat_hash_map<NodeId, NodeId> last;
  for (const auto& [id, node] : nodes) {
    const int operand_count = OperandCount(node.operation);
    if (operand_count == 0) last[id] = kAlive;
    for (NodeId operand : std::span(node.operands).first(operand_count)) {
      last[operand] = std::max(last[operand], id);
    }
  }
  for (NodeId output : outputs) last[output] = kAlive;
  return last;
}

// The nodes that `outputs` need, in order, with those that are given turned into inputs.
Nodes NeededNodes(const ExpressionGraph& graph, std::span<const NodeId> outputs,
                  std::span<const NodeId> columns, std::span<const NodeId> scalars) {
  std::vector<NodeId> given(columns.begin(), columns.end());
  given.insert(given.end(), scalars.begin(), scalars.end());
  Nodes nodes;
  for (NodeId id : graph.Below(outputs, given)) nodes.emplace_back(id, graph[id]);
  for (size_t i = 0; i < given.size(); ++i) {
    const auto entry = std::ranges::lower_bound(nodes, given[i], {}, &Nodes::value_type::first);
    if (entry == nodes.end() || entry->first != given[i]) continue;
    const bool column = i < columns.size();
    entry->second = {.operation = column ? Operation::kColumn : Operation::kScalar,
                     .number = static_cast<double>(column ? i : i - columns.size())};
  }
  return nodes;
}

}  // namespace

Program::Program(const ExpressionGraph& graph, std::span<const NodeId> outputs,
                 std::span<const NodeId> columns, std::span<const NodeId> scalars)
    : tables_(graph.tables()) {
  const Nodes nodes = NeededNodes(graph, outputs, columns, scalars);
  absl::flat_hash_map<NodeId, NodeId> last_readers = LastReaders(nodes, outputs);
  absl::flat_hash_map<NodeId, int> slots;
  std::vector<int> free_slots;
  for (const auto& [id, node] : nodes) {
    const int operand_count = OperandCount(node.operation);
    if (operand_count == 0) {
      slots[id] = slot_count_++;
      inputs_.push_back({node.operation, node.number, slots[id]});
      continue;
    }
    if (free_slots.empty()) free_slots.push_back(slot_count_++);
    slots[id] = free_slots.back();
    free_slots.pop_back();
    Instruction instruction{node.operation, {}, slots[id]};
    for (int i = 0; i < operand_count; ++i) {
      const NodeId operand = node.operands[i];
      instruction.operands[i] = slots[operand];
      if (last_readers[operand] != id) continue;
      free_slots.push_back(slots[operand]);
      last_readers[operand] = kAlive;  // So that x * x frees it once.
    }
    instructions_.push_back(instruction);
  }
  for (NodeId output : outputs) output_slots_.push_back(slots[output]);
}

void Program::Run(std::span<const double* const> columns, std::span<const double> scalars,
                  size_t rows, std::span<double* const> outputs) const {
  const size_t stride = std::min(rows, kBlockRows);
  const auto storage = std::make_unique_for_overwrite<double[]>(slot_count_ * stride);
  const auto own = [&](int slot) { return storage.get() + slot * stride; };
  absl::InlinedVector<const double*, 64> values(slot_count_);
  for (int slot = 0; slot < slot_count_; ++slot) values[slot] = own(slot);
  for (const auto& [operation, number, slot] : inputs_) {
    if (operation == Operation::kColumn) continue;
    const bool constant = operation == Operation::kConstant;
    std::fill_n(own(slot), stride, constant ? number : scalars[static_cast<size_t>(number)]);
  }

  for (size_t first = 0; first < rows; first += kBlockRows) {
    const size_t count = std::min(kBlockRows, rows - first);
    for (const auto& [operation, number, slot] : inputs_) {
      if (operation == Operation::kColumn) {
        values[slot] = columns[static_cast<size_t>(number)] + first;
      }
    }
    for (const auto& [operation, operands, slot] : instructions_) {
      Apply(operation, values[operands[0]], values[operands[1]], values[operands[2]], *tables_,
            {own(slot), count});
    }
    for (size_t output = 0; output < outputs.size(); ++output) {
      std::copy_n(values[output_slots_[output]], count, outputs[output] + first);
    }
  }
}

Columns Program::Run(const Columns& columns, std::span<const double> scalars) const {
  Columns results;
  Run(columns, scalars, results);
  return results;
}

void Program::Run(const Columns& columns, std::span<const double> scalars, Columns& results) const {
  results.Resize(output_count(), columns.rows());
  absl::InlinedVector<const double*, 16> inputs;
  for (size_t i = 0; i < columns.count(); ++i) inputs.push_back(columns[i].data());
  absl::InlinedVector<double*, 16> outputs;
  for (size_t i = 0; i < results.count(); ++i) outputs.push_back(results[i].data());
  Run(inputs, scalars, columns.rows(), outputs);
}

}  // namespace kerneltd
