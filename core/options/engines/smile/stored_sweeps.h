#ifndef CORE_OPTIONS_ENGINES_SMILE_STORED_SWEEPS_H_
#define CORE_OPTIONS_ENGINES_SMILE_STORED_SWEEPS_H_

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/kernels/kernel_expansion.h"
#include "core/options/engines/smile/refined_sweep.h"

namespace kerneltd {

// Expansions with SincCentres, for the coarse sweep and then the fine one: today's value of holding
// on, and then the kept dates.
std::vector<KernelExpansion> ToExpansions(const RefinedSweep& sweeps);

// The expansions may come from a file: INVALID_ARGUMENT unless they are sound sweeps of this option
// that agree at the focus, which is today's.
absl::StatusOr<RefinedSweep> SweepsOf(const OptionProblem& problem, const SmileFocus& focus,
                                      const SmileGoal& goal,
                                      std::span<const KernelExpansion> expansions);

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_SMILE_STORED_SWEEPS_H_
