#include "core/markov/lattice/analysis/formulas.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "core/markov/lattice/analysis/normal_sums.h"
#include "core/support/sort_unique.h"

namespace kerneltd::lattice {
namespace {

void Include(const Reads& more, Reads& reads) {
  reads = {reads.variables | more.variables, reads.draws | more.draws, reads.action || more.action,
           reads.step || more.step, reads.controls | more.controls};
}

// One side of a sum. Absent for zero.
using Part = std::optional<NodeId>;

Part Combine(Operation operation, Part left, Part right, ExpressionGraph& graph) {
  if (!right) return left;
  if (left) return graph.Make(operation, *left, *right);
  return operation == Operation::kAdd ? *right : graph.Make(Operation::kNegate, *right);
}

}  // namespace

Formulas::Formulas(MarkovProblem problem)
    : problem_(std::move(problem)), graph_(problem_.programs().graph) {
  const size_t columns = draw_input(draw_count());
  for (size_t column = 0; column < columns; ++column) inputs_.push_back(graph_.Column(column));
  inputs_.push_back(graph_.Scalar(kActionScalar, kActionTag));
  inputs_.push_back(graph_.Scalar(kStepScalar));
  inputs_.push_back(graph_.Column(columns, kActionTag));
  goes_on_ = MakeGoesOn();
  NoteReads();

  next_ = Regroup(programs().StepNodes());
  next_ = MergeNormalSums(spec(), next_, graph_);
  drawn_reward_ = next_.back();
  next_.pop_back();
  payoffs_ = {drawn_reward_, programs().terminal_value.node};
  for (const auto& action : programs().actions) payoffs_.push_back(action.known_reward.node);
  if (!graph_.IsConstant(programs().discount.node)) payoffs_.push_back(programs().discount.node);
  SortUnique(payoffs_);
  NoteReads();
}

NodeId Formulas::MakeGoesOn() {
  const NodeId never = graph_.Constant(0);
  const std::vector<MarkovPrograms::Action>& actions = programs().actions;
  const auto own = [&](size_t index) {
    if (actions[index].stops) return never;
    if (control_count() == 0) return actions[index].allowed.node;
    // Controls that earn minus infinity are never chosen.
    const NodeId earns = graph_.Make(Operation::kLess, graph_.Constant(-kInfinity),
                                     actions[index].known_reward.node);
    return graph_.Make(Operation::kChoose, actions[index].allowed.node, earns, never);
  };
  NodeId allowed = own(0);
  for (size_t index = 1; index < actions.size(); ++index) {
    if (own(index) == own(index - 1)) continue;
    const NodeId earlier = graph_.Make(Operation::kLess, inputs_.back(), graph_.Constant(index));
    allowed = graph_.Make(Operation::kChoose, earlier, allowed, own(index));
  }
  return graph_.Make(Operation::kChoose, programs().terminal_when.node, never, allowed);
}

std::vector<NodeId> Formulas::Regroup(std::span<const NodeId> outputs) {
  struct Sum {
    Part early;
    Part late;
    NodeId whole = 0;
  };
  std::vector<Sum> sums(graph_.size());
  for (NodeId id : graph_.Below(outputs)) {
    const FormulaNode node = graph_[id];
    const Sum& first = sums[node.operands[0]];
    const Sum& second = sums[node.operands[1]];
    Sum sum;
    if (reads_[id].draws == 0 && !reads_[id].step) {
      sum.early = id;
    } else if (node.operation == Operation::kAdd || node.operation == Operation::kSubtract) {
      sum = {Combine(node.operation, first.early, second.early, graph_),
             Combine(node.operation, first.late, second.late, graph_)};
    } else if (OperandCount(node.operation) > 0) {
      sum.late =
          graph_.Make(node.operation, first.whole, second.whole, sums[node.operands[2]].whole);
    } else {
      sum.late = id;
    }
    sum.whole = Combine(Operation::kAdd, sum.early, sum.late, graph_).value_or(id);
    sums[id] = sum;
  }
  std::vector<NodeId> regrouped;
  for (NodeId output : outputs) regrouped.push_back(sums[output].whole);
  return regrouped;
}

Reads Formulas::ReadsOfInput(const FormulaNode& input) const {
  if (input.operation == Operation::kScalar) {
    return {.action = input.number == kActionScalar, .step = input.number == kStepScalar};
  }
  if (input.operation != Operation::kColumn) return {};
  const auto column = static_cast<size_t>(input.number);
  if (column < variable_count()) return {.variables = Bit(column)};
  if (column < draw_input(0)) return {.controls = Bit(column - control_input(0))};
  if (column < action_input()) return {.draws = Bit(column - draw_input(0))};
  return {.action = true};
}

void Formulas::NoteReads() {
  while (reads_.size() < graph_.size()) {
    const auto id = static_cast<NodeId>(reads_.size());
    Reads reads = ReadsOfInput(graph_[id]);
    for (NodeId operand : graph_.Operands(id)) Include(reads_[operand], reads);
    reads_.push_back(reads);
  }
}

Reads Formulas::ReadsOf(std::span<const NodeId> nodes) const {
  Reads reads;
  const auto noted = [&](NodeId id) { return id < std::ssize(reads_); };
  const auto include = [&](NodeId id) {
    if (noted(id)) Include(reads_[id], reads);
  };
  if (std::ranges::all_of(nodes, noted)) {
    std::ranges::for_each(nodes, include);
  } else {
    std::ranges::for_each(graph_.Below(nodes), include);
  }
  return reads;
}

Columns Formulas::Evaluate(std::span<const NodeId> nodes, const Columns& values) const {
  return Program(graph_, nodes, inputs_).Run(values);
}

}  // namespace kerneltd::lattice
