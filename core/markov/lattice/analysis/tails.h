#ifndef CORE_MARKOV_LATTICE_ANALYSIS_TAILS_H_
#define CORE_MARKOV_LATTICE_ANALYSIS_TAILS_H_

#include <vector>

#include "absl/status/statusor.h"
#include "core/markov/lattice/analysis/formulas.h"
#include "core/support/interval.h"

namespace kerneltd::lattice {

struct Tails {
  // For each draw, the normal scores beyond which it adds nothing that matters to the mean of the
  // reward, the next state, or what the next state pays.
  std::vector<Interval> reaches;
  // The share of a mean that is further out than a double can follow a draw.
  double unresolved = 0;
  // The share that is further out than the sampling solvers follow one.
  double unsampled = 0;
};

// A tail matters while it holds a set share of a mean, or adds over `negligible` to a step's pay.
// FAILED_PRECONDITION if, in some state, too much of a mean would be unresolved.
absl::StatusOr<Tails> FollowTails(Formulas& formulas, double negligible);

}  // namespace kerneltd::lattice

#endif  // CORE_MARKOV_LATTICE_ANALYSIS_TAILS_H_
