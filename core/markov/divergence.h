#ifndef CORE_MARKOV_DIVERGENCE_H_
#define CORE_MARKOV_DIVERGENCE_H_

#include "absl/status/status.h"
#include "core/markov/formula_process.h"
#include "core/solvers/training.h"

namespace kerneltd {

// FAILED_PRECONDITION for a problem whose values are infinite, with the likely cause.
absl::Status Diverged(const MarkovSpec& spec);

// FAILED_PRECONDITION, with the likely cause, if the solution's values are not finite, are smaller
// than their error, or are those of an undiscounted process that never ends. Its model must have
// its regions.
absl::Status CheckNotDiverged(const FormulaProcess& process, const Solution& solution);

}  // namespace kerneltd

#endif  // CORE_MARKOV_DIVERGENCE_H_
