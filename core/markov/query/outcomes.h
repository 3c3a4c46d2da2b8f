#ifndef CORE_MARKOV_QUERY_OUTCOMES_H_
#define CORE_MARKOV_QUERY_OUTCOMES_H_

#include <vector>

#include "core/formula/expression_graph.h"

namespace kerneltd {

// What a formula's value may be, each with a chance above zero. Reading a draw does not show that
// noise smooths a value: `x + action * z` and `max(x, z)` are often just `x`.
//
// It is judged from the operations alone, so it may allow what never happens.
struct Outcomes {
  // One of a few numbers, as an action or a comparison is.
  bool discrete = false;
  // Zero is among those.
  bool zero = false;
  // It moves with a continuous state variable, and no continuous draw smooths it.
  bool sharp = false;
  // It moves with a continuous draw.
  bool smoothed = false;
};

// For each node of a graph whose inputs have the tags of markov_programs.h.
std::vector<Outcomes> FindOutcomes(const ExpressionGraph& graph);

// Those of the difference of a node's operands, which is what a comparison looks at.
Outcomes OfOperands(const ExpressionGraph::Node& node, const std::vector<Outcomes>& outcomes);

// Adds a formula that is true where `next` is `column` carried over as it was, and not merely equal
// to it. It is the constant 0 if that cannot happen.
NodeId WhereUnchanged(NodeId next, NodeId column, ExpressionGraph& graph);

}  // namespace kerneltd

#endif  // CORE_MARKOV_QUERY_OUTCOMES_H_
