#include "core/markov/controls/control_lines.h"

#include <algorithm>
#include <array>
#include <optional>
#include <variant>

#include "core/formula/crossings.h"
#include "core/markov/problem/markov_programs.h"
#include "core/markov/problem/markov_spec.h"
#include "core/markov/problem/value_jumps.h"

namespace kerneltd {
namespace {

// Each formula is computed at every state, wherever it falls. More are cheaper to seek.
constexpr size_t kMostPoints = 18;
constexpr double kZero[] = {0};

class LineBuilder {
 public:
  LineBuilder(size_t column, ExpressionGraph& graph, ControlLine& line)
      : column_(column), graph_(graph), line_(line) {}

  void AddMarksOf(std::span<const NodeId> outputs) {
    FineStructure structure = FindFineStructure(outputs, graph_.Column(column_), graph_);
    for (NodeId id : graph_.Below(outputs)) {
      // Each entry of a table may be anything.
      if (graph_[id].operation != Operation::kEntry) continue;
      structure.details.push_back({id, graph_[id].operands[1], Levels{.whole_numbers_plus = 0}});
    }
    const std::vector<Dependence> dependence = FindDependence(graph_, column_);
    for (const Detail& detail : structure.details) {
      // Later controls and the draws are not known yet, and a value has no seam where it wraps.
      const Dependence& own = dependence[detail.argument];
      if (own.reads != 1 || own.follows != 1 || graph_[detail.node].operation == Operation::kWrap)
        continue;
      if (!Solve(detail, structure.winding)) Seek(detail);
    }
  }

 private:
  // Returns whether the formulas that it adds are all the marks that `detail` needs.
  bool Solve(const Detail& detail, bool winding) {
    if (const auto* levels = std::get_if<Levels>(&detail.shape)) {
      return !levels->whole_numbers_plus && SolveFor(detail.argument, levels->listed);
    }
    const Bend bend = std::get<Bend>(detail.shape);
    if (bend == Bend::kLevelsOff) SolveFor(detail.argument, kZero);
    return !winding && bend != Bend::kRepeats;
  }

  bool SolveFor(NodeId argument, std::span<const double> levels) {
    if (levels.size() > kMostPoints) return false;
    std::vector<NodeId> orderings;
    for (double level : levels)
      orderings.push_back(graph_.Make(Operation::kLess, argument, graph_.Constant(level)));
    const std::vector<Dependence> dependence = FindDependence(graph_, column_);
    std::vector<NodeId> points = line_.points;
    for (NodeId ordering : orderings) {
      const auto marks = SolveForCrossings(ordering, 1, dependence, graph_);
      if (!marks) return false;
      for (NodeId mark : *marks) {
        if (std::ranges::count(points, mark) == 0) points.push_back(mark);
      }
    }
    if (points.size() > kMostPoints) return false;
    line_.points = std::move(points);
    return true;
  }

  void Seek(const Detail& detail) {
    const auto is_same = [&](const Detail& other) {
      return other.node == detail.node && other.argument == detail.argument;
    };
    if (std::ranges::none_of(line_.details, is_same)) line_.details.push_back(detail);
  }

  const size_t column_;
  ExpressionGraph& graph_;
  ControlLine& line_;
};

}  // namespace

std::vector<ControlLine> LinesOfControls(const MarkovProblem& problem, size_t action,
                                         std::span<const NodeId> objective,
                                         ExpressionGraph& graph) {
  const MarkovPrograms& programs = problem.programs();
  const NodeId allowed = programs.actions[action].allowed_when.node;
  std::vector<NodeId> outputs = OneStepOn(
      programs, std::array{programs.terminal_when.node, programs.terminal_value.node}, graph);
  outputs.insert(outputs.end(), objective.begin(), objective.end());

  std::vector<ControlLine> lines(programs.controls.size());
  // Fourier-Motzkin elimination: a control gains or loses its allowed values only where two of the
  // points that limit them meet.
  std::vector<NodeId> limits = {allowed};
  for (size_t control = lines.size(); control-- > 0;) {
    std::vector<NodeId>& points = lines[control].points;
    points = {programs.controls[control].low, programs.controls[control].high};
    LineBuilder builder(problem.spec().state.size() + control, graph, lines[control]);
    builder.AddMarksOf(limits);
    for (size_t second = 1; control > 0 && second < points.size(); ++second) {
      for (size_t first = 0; first < second; ++first)
        limits.push_back(graph.Make(Operation::kLess, points[first], points[second]));
    }
    builder.AddMarksOf(outputs);
  }

  NodeId& high = lines[0].points[1];
  const NodeId empty = graph.Constant(-kInfinity);
  if ((graph[allowed].tags & kControlTag) == 0)
    high = graph.Make(Operation::kChoose, allowed, high, empty);
  high = graph.Make(Operation::kChoose, programs.terminal_when.node, empty, high);
  return lines;
}

}  // namespace kerneltd
