#ifndef CORE_MDP_LATTICE_RULES_H_
#define CORE_MDP_LATTICE_RULES_H_

#include <cstddef>
#include <vector>

#include "core/sampling/random_stream.h"
#include "core/support/columns.h"

namespace kerneltd {

// The trapezoid rule for a few standard normal draws: the points of a randomly shifted lattice in a
// ball, weighted by their density. It is unbiased. Its error falls exponentially for a smooth
// function, where that of Sobol points falls with their number.

// Whether `nodes` are enough for it to beat Sobol points in this many draws.
bool LatticeRulesSuit(size_t draws, size_t nodes);

// Fills `normals`, with a column per draw, and `weights` with `rule_count` rules. Each is a node at
// zero with no weight, and then `nodes` more. Requires that they suit.
void MakeLatticeRules(size_t draws, size_t nodes, size_t rule_count, const RandomStream& random,
                      Columns& normals, std::vector<double>& weights);

}  // namespace kerneltd

#endif  // CORE_MDP_LATTICE_RULES_H_
