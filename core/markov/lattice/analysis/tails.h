#ifndef CORE_MARKOV_LATTICE_ANALYSIS_TAILS_H_
#define CORE_MARKOV_LATTICE_ANALYSIS_TAILS_H_

#include <vector>

#include "absl/status/statusor.h"
#include "core/markov/lattice/analysis/formulas.h"
#include "core/support/interval.h"

namespace kerneltd::lattice {

// For each draw, the normal scores beyond which it adds nothing that matters to the mean of the
// reward, the next state, or what the next state pays. FAILED_PRECONDITION if a tail of the reward
// still matters as far out as a double can follow it.
absl::StatusOr<std::vector<Interval>> FollowTails(Formulas& formulas);

}  // namespace kerneltd::lattice

#endif  // CORE_MARKOV_LATTICE_ANALYSIS_TAILS_H_
