#include "core/markov/controls/control_lines.h"

#include <algorithm>
#include <array>
#include <optional>
#include <variant>

#include "core/formula/crossings.h"
#include "core/formula/fine_structure.h"
#include "core/markov/problem/markov_programs.h"
#include "core/markov/problem/markov_spec.h"
#include "core/markov/regression/value_jumps.h"

namespace kerneltd {
namespace {

// Each costs three points of every scan. Any others are left to refinement of the scan.
constexpr size_t kMostMarks = 16;

// The values of the control at which `outputs` jump, and then those at which they kink or may have
// a narrow peak.
std::vector<NodeId> Marks(std::span<const NodeId> outputs, size_t column, ExpressionGraph& graph) {
  std::vector<Detail> details = FindFineStructure(outputs, graph.Column(column), graph).details;
  std::ranges::stable_partition(details, &Detail::jumps);
  std::vector<NodeId> orderings;
  for (const Detail& detail : details) {
    const auto* levels = std::get_if<Levels>(&detail.shape);
    if (levels == nullptr || orderings.size() + levels->listed.size() > 4 * kMostMarks) continue;
    for (double level : levels->listed)
      orderings.push_back(graph.Make(Operation::kLess, detail.argument, graph.Constant(level)));
  }
  const std::vector<Dependence> dependence = FindDependence(graph, column);
  std::vector<NodeId> marks;
  for (NodeId ordering : orderings) {
    // Later controls and the draws are not known yet.
    if (dependence[ordering].reads != 1) continue;
    for (NodeId mark :
         SolveForCrossings(ordering, 1, dependence, graph).value_or(std::vector<NodeId>())) {
      if (marks.size() < kMostMarks && std::ranges::count(marks, mark) == 0) marks.push_back(mark);
    }
  }
  return marks;
}

}  // namespace

std::vector<NodeId> LineOfControl(const MarkovProblem& problem, size_t action, size_t control,
                                  std::span<const NodeId> objective, ExpressionGraph& graph) {
  const MarkovPrograms& programs = problem.programs();
  std::vector<NodeId> line = {programs.controls[control].low, programs.controls[control].high};
  if (control == 0) {
    const NodeId allowed = programs.actions[action].allowed_when.node;
    const NodeId empty = graph.Constant(-kInfinity);
    if ((graph[allowed].tags & kControlTag) == 0)
      line[1] = graph.Make(Operation::kChoose, allowed, line[1], empty);
    line[1] = graph.Make(Operation::kChoose, programs.terminal_when.node, empty, line[1]);
  }
  std::vector<NodeId> outputs = OneStepOn(
      programs, std::array{programs.terminal_when.node, programs.terminal_value.node}, graph);
  outputs.insert(outputs.end(), objective.begin(), objective.end());
  for (NodeId mark : Marks(outputs, problem.spec().state.size() + control, graph))
    line.push_back(mark);
  return line;
}

}  // namespace kerneltd
