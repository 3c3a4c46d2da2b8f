#ifndef CORE_OPTIONS_ENGINES_BERMUDAN_BERMUDAN_SWEEP_H_
#define CORE_OPTIONS_ENGINES_BERMUDAN_BERMUDAN_SWEEP_H_

#include <cstddef>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/kernels/kernel_expansion.h"
#include "core/options/engines/bermudan/timeline.h"
#include "core/options/engines/coverage.h"
#include "core/options/option_problem.h"
#include "core/solvers/training.h"

namespace kerneltd {

inline constexpr size_t kMaxSweepBytes = size_t{256} << 20;

// Expected TD, for one asset. The Bellman operator is triangular over the events, so one backward
// sweep of exact TD updates with step 1 reaches its fixed point.
//
// Gives the continuation value, in strikes and log(spot / strike), just after each of `events` but
// the last, or only the first if no later times are covered. `events` is the problem's timeline for
// `coverage`. There is no model before the sweep's end, so it ignores a time limit. CANCELLED if it
// is Interrupted, and RESOURCE_EXHAUSTED if the result would pass kMaxSweepBytes.
absl::StatusOr<std::vector<KernelExpansion>> SweepBackward(const OptionProblem& problem,
                                                           const Coverage& coverage,
                                                           std::span<const Event> events,
                                                           const TrainingContext& context = {});

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_BERMUDAN_BERMUDAN_SWEEP_H_
