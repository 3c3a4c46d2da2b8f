#ifndef CORE_MARKOV_STEEP_STATES_H_
#define CORE_MARKOV_STEEP_STATES_H_

#include "absl/status/statusor.h"
#include "core/kernels/kernel_expansion.h"
#include "core/markov/formula_process.h"
#include "core/support/columns.h"

namespace kerneltd {

// The `count` states of the problem's box at which a model at `step` is steepest beside those
// around them. A jump that the kernels have rounded off is at one of these, wherever the formulas
// put it. They are followed by states at many distances from the first few, where the kernels
// overshoot. Requires a process with a feature, and a sound expansion.
absl::StatusOr<Columns> SteepStates(const FormulaProcess& process, int step,
                                    const KernelExpansion& continuation, size_t count);

}  // namespace kerneltd

#endif  // CORE_MARKOV_STEEP_STATES_H_
