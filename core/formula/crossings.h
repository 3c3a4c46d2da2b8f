#ifndef CORE_FORMULA_CROSSINGS_H_
#define CORE_FORMULA_CROSSINGS_H_

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/formula/expression_graph.h"
#include "core/support/interval.h"

namespace kerneltd {

// How a node depends on some of the graph's columns, with a bit for each.
struct Dependence {
  uint64_t reads = 0;
  // Those that it reads other than through a step.
  uint64_t follows = 0;
  // Whether it is an ordering, or rounds a plain function of one of the columns.
  bool step = false;
  // Whether it reads no other inputs, and has no step in it.
  bool plain = true;
};

// For each node. Bit 0 is `first_column`, and only 64 columns from there on count.
std::vector<Dependence> FindDependence(const ExpressionGraph& graph, size_t first_column);

// Solves an ordering for the column of `bit`. Adds nodes that do not read that column, and whose
// values include every one of its values at which the two sides cross. Absent if the column cannot
// be isolated, as in `sin(u) < x` or `u < x * u`.
std::optional<std::vector<NodeId>> SolveForCrossings(NodeId ordering, uint64_t bit,
                                                     std::span<const Dependence> dependence,
                                                     ExpressionGraph& graph);

// The same for a step that rounds. Gives constants: the values within `range` at which it may jump.
// Also absent if there are more than `limit`.
std::optional<std::vector<NodeId>> SolveForJumps(NodeId rounding, Interval range, size_t limit,
                                                 std::span<const Dependence> dependence,
                                                 ExpressionGraph& graph);

}  // namespace kerneltd

#endif  // CORE_FORMULA_CROSSINGS_H_
