#ifndef CORE_MARKOV_VALUE_JUMPS_H_
#define CORE_MARKOV_VALUE_JUMPS_H_

#include <span>
#include <vector>

#include "core/markov/markov_programs.h"

namespace kerneltd {

// Finds the comparisons at which a problem's values jump. A `graph` gets more nodes, and
// is the programs' own or a copy of it.

// A value jumps at an exit, and where a reward does. Gives the comparisons that decide those as
// they stand one step on, so in terms of the noise, unless there are many.
std::vector<NodeId> NextOrderings(const MarkovPrograms& programs, ExpressionGraph& graph);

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
// of the file format.
std::vector<NodeId> FindSides(const MarkovPrograms& programs, ExpressionGraph& graph);

// Whether a continuation value may still jump with a continuous variable: where there are no sides
// for it, as with `floor(x)` or `x + action > 9`, or where noise does not always smooth a change
// of side.
bool JumpsBeforeTheDraw(const MarkovPrograms& programs);

// Makes `sides` the last state variables of `programs`, which no formula may read yet. It changes
// the formulas, but not the programs that were built from them.
void ReadSidesFromState(std::span<const NodeId> sides, MarkovPrograms& programs);

}  // namespace kerneltd

#endif  // CORE_MARKOV_VALUE_JUMPS_H_
