#ifndef CORE_MARKOV_CONTROLS_CONTROL_LINES_H_
#define CORE_MARKOV_CONTROLS_CONTROL_LINES_H_

#include <cstddef>
#include <span>
#include <vector>

#include "core/formula/expression_graph.h"
#include "core/formula/fine_structure.h"
#include "core/markov/problem/markov_problem.h"

namespace kerneltd {

// What a LineSearch needs of one control. The formulas read the state and the earlier controls.
struct ControlLine {
  // Its ends, which leave it empty where the action cannot be taken, and then its marks: where the
  // objective may jump, kink or peak narrowly, or later controls cease to have a value.
  std::vector<NodeId> points;
  // Those whose marks have no formula, and must be sought. Their arguments also read the control.
  std::vector<Detail> details;
};

// For each control under one action. It adds to `graph`, which extends the problem's.
std::vector<ControlLine> LinesOfControls(const MarkovProblem& problem, size_t action,
                                         std::span<const NodeId> objective, ExpressionGraph& graph);

}  // namespace kerneltd

#endif  // CORE_MARKOV_CONTROLS_CONTROL_LINES_H_
