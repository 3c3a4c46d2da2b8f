#ifndef CORE_MARKOV_LATTICE_ACCURACY_REFINEMENT_H_
#define CORE_MARKOV_LATTICE_ACCURACY_REFINEMENT_H_

#include "absl/status/statusor.h"
#include "core/markov/lattice/accuracy/truncation.h"
#include "core/markov/lattice/budget.h"
#include "core/markov/lattice/meter.h"

namespace kerneltd::lattice {

// Refines one thing at a time, an axis, the quadrature or the search for controls, so that each has
// an error of its own: the geometric tail of the changes that refining it has made. It takes
// whichever has the largest, until their sum is within the tolerance or the budget ends.
//
// The result's gap is that sum, with the errors of truncation and of iteration. It is infinite if
// any of them could not be measured. Fails as SolveOn does.
absl::StatusOr<Truncation> Refine(const Analysis& analysis, Truncation coarse, const Budget& budget,
                                  Meter& meter);

}  // namespace kerneltd::lattice

#endif  // CORE_MARKOV_LATTICE_ACCURACY_REFINEMENT_H_
