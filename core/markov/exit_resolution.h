#ifndef CORE_MARKOV_EXIT_RESOLUTION_H_
#define CORE_MARKOV_EXIT_RESOLUTION_H_

#include <vector>

#include "core/markov/formula_process.h"

namespace kerneltd {

// With little or no discount, every value depends on where the process ends. No point of a lattice
// much coarser than a step reaches the exit, so its equation has no boundary and no useful answer.
// Both of these need a process with a FeatureBox.

// For each feature, the points that put a lattice's spacing within a few steps. All 1 if the
// process has a horizon, no exit, or a discount that makes distant exits not matter.
std::vector<double> PointsToMeetExits(const FormulaProcess& process);

// Takes a variable's scale away if it needs far fewer such points in its own units, as one that
// drifts steadily from a small box to a distant exit does.
FormulaProcess ScaledForExits(const FormulaProcess& process);

}  // namespace kerneltd

#endif  // CORE_MARKOV_EXIT_RESOLUTION_H_
