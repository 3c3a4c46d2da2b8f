#ifndef CORE_MARKOV_CONTROLS_CONTROL_LINES_H_
#define CORE_MARKOV_CONTROLS_CONTROL_LINES_H_

#include <cstddef>
#include <span>
#include <vector>

#include "core/formula/expression_graph.h"
#include "core/markov/problem/markov_problem.h"

namespace kerneltd {

// Adds the formulas of a LineSearch's line for one control under one action: its ends, which leave
// it empty where the action cannot be taken, and where `objective` or the end of the process
// switches. They read the state and the earlier controls. `graph` extends the problem's.
std::vector<NodeId> LineOfControl(const MarkovProblem& problem, size_t action, size_t control,
                                  std::span<const NodeId> objective, ExpressionGraph& graph);

}  // namespace kerneltd

#endif  // CORE_MARKOV_CONTROLS_CONTROL_LINES_H_
