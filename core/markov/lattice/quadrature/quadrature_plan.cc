#include "core/markov/lattice/quadrature/quadrature_plan.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "core/formula/switches.h"

namespace kerneltd::lattice {
namespace {

// A product of more panel rules has too many points.
constexpr ptrdiff_t kMostPanelDraws = 2;

class Planner {
 public:
  Planner(std::span<const NodeId> outputs, Formulas& formulas)
      : outputs_(outputs), formulas_(formulas), graph_(formulas.graph()) {}

  // Gives each stage its kind and draws.
  std::vector<Stage> Order() {
    std::vector<Stage> stages;
    for (uint64_t left = formulas_.ReadsOf(outputs_).draws; left != 0;) {
      stages.push_back(First(left));
      left &= ~Bit(stages.back().draws[0]);
    }
    const auto has_panels = [](const Stage& stage) { return stage.kind == Stage::Kind::kPanels; };
    const ptrdiff_t count = std::ranges::count_if(stages, has_panels);
    if (count <= kMostPanelDraws) return stages;
    // The last keeps its panels, which smooth what the others sample.
    auto sampled = std::ranges::find_if(stages, has_panels);
    sampled->kind = Stage::Kind::kSampled;
    while (std::ssize(sampled->draws) < count - 1) {
      const auto next = std::find_if(sampled, stages.end(), has_panels);
      sampled->draws.push_back(next->draws[0]);
      stages.erase(next);
    }
    return stages;
  }

  // The columns that are known, and still needed, while the draws of `left` are to come.
  std::vector<NodeId> Live(uint64_t left) const {
    if (left == 0) return {outputs_.begin(), outputs_.end()};
    std::vector<NodeId> live =
        graph_.Frontier(outputs_, [&](NodeId id) { return Awaits(id, left); });
    // What reads only the step is the same in every outcome.
    std::erase_if(live, [&](NodeId id) { return graph_[id].tags == 0; });
    return live;
  }

  void FindCuts(const std::vector<NodeId>& live, uint64_t left, Stage& stage) {
    const NodeId draw = DrawNode(stage.draws[0]);
    const FineStructure structure =
        FindFineStructure(outputs_, draw, graph_, [&](NodeId id) { return Awaits(id, left); });
    for (const Detail& detail : structure.details) {
      stage.cuts.push_back({FunctionOf(detail.argument, live, draw), detail.shape});
    }
    stage.winding = structure.winding;
    for (size_t output = 0; output < outputs_.size(); ++output) {
      if (Awaits(outputs_[output], left)) continue;
      if (FindSwitches(outputs_.subspan(output, 1), draw, graph_).flat) continue;
      stage.landings.push_back({FunctionOf(outputs_[output], live, draw), output});
    }
  }

  // The count that a draw stands for, if any. Nothing else then reads the draw.
  std::optional<NodeId> CountOf(size_t draw) const {
    for (NodeId id : graph_.Below(outputs_)) {
      if (IsCount(graph_[id].operation) && graph_[id].operands[0] == DrawNode(draw)) return id;
    }
    return std::nullopt;
  }

  NodeId DrawNode(size_t draw) const { return formulas_.inputs()[formulas_.draw_input(draw)]; }

 private:
  bool Awaits(NodeId id, uint64_t left) const { return (formulas_.ReadsOf(id).draws & left) != 0; }

  Switches SwitchesOf(size_t draw, uint64_t later) {
    return FindSwitches(outputs_, DrawNode(draw), graph_,
                        [&](NodeId id) { return Awaits(id, later); });
  }

  // A switch is found in the last draw that it reads. So the draws that need no panels go first,
  // and a draw that would need none later waits.
  Stage First(uint64_t left) {
    std::vector<size_t> draws;
    for (size_t draw = 0; draw < formulas_.draw_count(); ++draw) {
      if (!Has(left, draw)) continue;
      if (!formulas_.programs().noise[draw].continuous()) return {Stage::Kind::kListed, {draw}};
      if (CountOf(draw)) return {Stage::Kind::kCounted, {draw}};
      draws.push_back(draw);
    }
    for (size_t draw : draws) {
      if (SwitchesOf(draw, left & ~Bit(draw)).flat) return {Stage::Kind::kFlat, {draw}};
    }
    const auto never_flat =
        std::ranges::find_if(draws, [&](size_t draw) { return !SwitchesOf(draw, 0).flat; });
    return {Stage::Kind::kPanels, {never_flat != draws.end() ? *never_flat : draws[0]}};
  }

  DrawFunction FunctionOf(NodeId node, const std::vector<NodeId>& live, NodeId draw) const {
    const std::vector<NodeId> below = graph_.Below({&node, 1}, live);
    DrawFunction function;
    std::vector<NodeId> inputs;
    for (size_t column = 0; column < live.size(); ++column) {
      if (!std::ranges::binary_search(below, live[column])) continue;
      function.columns.push_back(column);
      inputs.push_back(live[column]);
    }
    inputs.push_back(draw);
    function.program = Program(graph_, {&node, 1}, inputs);
    return function;
  }

  std::span<const NodeId> outputs_;
  Formulas& formulas_;
  ExpressionGraph& graph_;
};

}  // namespace

QuadraturePlan QuadraturePlan::Make(std::span<const NodeId> outputs,
                                    std::span<const NodeId> features, Formulas& formulas) {
  Planner planner(outputs, formulas);
  const Reads reads = formulas.ReadsOf(outputs);
  uint64_t left = reads.draws;
  std::vector<NodeId> live = planner.Live(left);
  QuadraturePlan plan{Program(formulas.graph(), live, features), planner.Order(), reads.step};
  for (Stage& stage : plan.stages) {
    for (size_t draw : stage.draws) left &= ~Bit(draw);
    if (stage.kind == Stage::Kind::kFlat || stage.kind == Stage::Kind::kPanels) {
      planner.FindCuts(live, left, stage);
    }
    std::vector<NodeId> inputs = std::exchange(live, planner.Live(left));
    if (const std::optional<NodeId> count = planner.CountOf(stage.draws[0])) {
      stage.count = formulas.graph()[*count].operation;
      stage.parameters =
          Program(formulas.graph(), formulas.graph().Operands(*count).subspan(1), inputs);
      inputs.push_back(*count);
    } else {
      for (size_t draw : stage.draws) inputs.push_back(planner.DrawNode(draw));
    }
    stage.program = Program(formulas.graph(), live, inputs);
  }
  return plan;
}

}  // namespace kerneltd::lattice
