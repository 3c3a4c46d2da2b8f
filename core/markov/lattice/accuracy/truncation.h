#ifndef CORE_MARKOV_LATTICE_ACCURACY_TRUNCATION_H_
#define CORE_MARKOV_LATTICE_ACCURACY_TRUNCATION_H_

#include <vector>

#include "absl/status/statusor.h"
#include "core/markov/lattice/accuracy/probes.h"
#include "core/markov/lattice/budget.h"
#include "core/markov/lattice/meter.h"
#include "core/markov/lattice/solve/lattice_solution.h"

namespace kerneltd::lattice {

// A coarse solution on a domain that is wide enough.
struct Truncation {
  LatticeSolution solution;
  // As in a KernelModel.
  std::vector<Box> regions;
  // The sizes of the values, and as its gap the error from leaving out the rest of the states. That
  // is infinite if the budget ended before anything was known of it.
  Comparison comparison;
};

// Solves on the coarsest lattices of ever wider domains, until the process cannot leave or the
// values stop changing, even with the domain stretched to every threshold that the process can
// reach. FAILED_PRECONDITION if the values are infinite, and RESOURCE_EXHAUSTED if the first
// lattice is too large. It also fails as SolveOn does.
absl::StatusOr<Truncation> Truncate(const Analysis& analysis, const Budget& budget, Meter& meter);

// Whether a lattice was given up for its size or for the time limit, which leaves the last one.
inline bool IsOverBudget(const absl::Status& status) {
  return absl::IsResourceExhausted(status) || absl::IsAborted(status);
}

}  // namespace kerneltd::lattice

#endif  // CORE_MARKOV_LATTICE_ACCURACY_TRUNCATION_H_
