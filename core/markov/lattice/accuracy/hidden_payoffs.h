#ifndef CORE_MARKOV_LATTICE_ACCURACY_HIDDEN_PAYOFFS_H_
#define CORE_MARKOV_LATTICE_ACCURACY_HIDDEN_PAYOFFS_H_

#include <cstddef>

#include "core/kernels/tents/tent_centres.h"
#include "core/markov/lattice/analysis/analysis.h"

namespace kerneltd::lattice {

// The error that comes from what the formulas do between the nodes of one variable's `axis`, and
// the nodes on either side do not show. Refinement cannot measure it, since two lattices may both
// step over a band or a ridge that lies across several variables. `scale` is the size of the
// values.
double HiddenError(const Analysis& analysis, size_t variable, const TentAxis& axis, double scale);

}  // namespace kerneltd::lattice

#endif  // CORE_MARKOV_LATTICE_ACCURACY_HIDDEN_PAYOFFS_H_
