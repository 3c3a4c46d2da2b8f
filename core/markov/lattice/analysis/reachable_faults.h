#ifndef CORE_MARKOV_LATTICE_ANALYSIS_REACHABLE_FAULTS_H_
#define CORE_MARKOV_LATTICE_ANALYSIS_REACHABLE_FAULTS_H_

#include "absl/status/status.h"
#include "core/markov/lattice/analysis/formulas.h"
#include "core/markov/lattice/meter.h"
#include "core/support/interval.h"

namespace kerneltd::lattice {

// Follows paths from the box, within `range`, under any allowed choices. INVALID_ARGUMENT, naming
// the formula and the state, if one meets a NaN. A state that is merely worth minus infinity is for
// the policy to avoid. It also fails as the meter does.
absl::Status FindReachableFaults(const Formulas& formulas, const Box& range, Meter& meter);

}  // namespace kerneltd::lattice

#endif  // CORE_MARKOV_LATTICE_ANALYSIS_REACHABLE_FAULTS_H_
