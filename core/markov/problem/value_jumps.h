#ifndef CORE_MARKOV_PROBLEM_VALUE_JUMPS_H_
#define CORE_MARKOV_PROBLEM_VALUE_JUMPS_H_

#include <span>
#include <vector>

#include "core/markov/problem/markov_programs.h"

namespace kerneltd {

// Finds the comparisons at which a problem's values jump. A `graph` gets more nodes, and
// is the programs' own or a copy of it.

// Whether the state decides it, whatever the action and the draw.
bool IsOfState(const ExpressionGraph::Node& node);

// Those that `outputs` need.
std::vector<NodeId> StateOrderings(const ExpressionGraph& graph, std::span<const NodeId> outputs);

// The formulas that a state's value reads directly.
std::vector<NodeId> ValueNodes(const MarkovPrograms& programs);

// `nodes` may not read the noise. The action is left as it is.
std::vector<NodeId> OneStepOn(const MarkovPrograms& programs, std::span<const NodeId> nodes,
                              ExpressionGraph& graph);

// A value jumps at an exit, and where a reward does. Gives the comparisons that decide those as
// they stand one step on, so in terms of the noise, unless there are many.
std::vector<NodeId> NextOrderings(const MarkovPrograms& programs, ExpressionGraph& graph);

}  // namespace kerneltd

#endif  // CORE_MARKOV_PROBLEM_VALUE_JUMPS_H_
