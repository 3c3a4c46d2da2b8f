#ifndef CORE_MARKOV_SIDES_H_
#define CORE_MARKOV_SIDES_H_

#include <span>
#include <vector>

#include "core/markov/markov_programs.h"

namespace kerneltd {

// A continuation value jumps where a step depends on a comparison that is known before the draw,
// such as `max(knocked, s < 80)`, or an exit that the state already decides. No sum of kernels fits
// a jump. But with the comparison's result, its *side*, as one more integer variable, each side
// has a smooth function, and the noise smooths the change of side.
//
// So it does where a value depends on a comparison of something that a step may leave as it was,
// such as a running maximum.
//
// Gives those comparisons. None if they are too many, and none that continuous noise would not
// smooth within a few steps.
//
// A stored model has a level for each side, in this order. So what this gives for a problem is part
// of the file format. `graph` gets more nodes, and is the programs' own or a copy of it.
std::vector<NodeId> FindSides(const MarkovPrograms& programs, ExpressionGraph& graph);

// Makes `sides` the last state variables of `programs`, which no formula may read yet. It changes
// the formulas, but not the programs that were built from them.
void ReadSidesFromState(std::span<const NodeId> sides, MarkovPrograms& programs);

}  // namespace kerneltd

#endif  // CORE_MARKOV_SIDES_H_
