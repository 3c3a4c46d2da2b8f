#ifndef CORE_MARKOV_LATTICE_ACCURACY_PROBES_H_
#define CORE_MARKOV_LATTICE_ACCURACY_PROBES_H_

#include <vector>

#include "absl/status/statusor.h"
#include "core/markov/lattice/meter.h"
#include "core/markov/lattice/solve/lattice_solution.h"
#include "core/support/interval.h"

namespace kerneltd::lattice {

struct Comparison {
  // The largest difference between two solutions.
  double gap = 0;
  // Of the second's values in the box: their root mean square, and the largest in size.
  double scale = 0;
  double largest = 0;
};

// Compares solutions at the first, the middle and the last step: across the box, at its ends, and
// wherever `finer` has its nodes. `regions` is as in a KernelModel, or empty. A difference in those
// counts for less, and as a share of the values there. Fails as the meter does, or with
// INVALID_ARGUMENT if a formula fails in the box.
absl::StatusOr<Comparison> Compare(const Analysis& analysis, const LatticeSolution& coarser,
                                   const LatticeSolution& finer, const std::vector<Box>& regions,
                                   Meter& meter);

}  // namespace kerneltd::lattice

#endif  // CORE_MARKOV_LATTICE_ACCURACY_PROBES_H_
