#ifndef CORE_OPTIONS_ENGINES_BERMUDAN_EXPECTED_TD_H_
#define CORE_OPTIONS_ENGINES_BERMUDAN_EXPECTED_TD_H_

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/kernels/kernel_expansion.h"
#include "core/options/engines/bermudan/panel_pricer.h"
#include "core/options/engines/bermudan/timeline.h"
#include "core/options/option_problem.h"
#include "core/solvers/training.h"

namespace kerneltd {

// Expected TD, for one asset. The Bellman operator is triangular over the events, so one backward
// sweep of exact TD updates with step 1 reaches its fixed point.

// The continuation value, in strikes and log(spot / strike), just after each of `events` but the
// last, or only the first for Coverage::kTodaysPrice. `events` is the problem's timeline for
// `coverage`. There is no model before the sweep's end, so it ignores
// a time limit. RESOURCE_EXHAUSTED if the result would pass 256 MB.
absl::StatusOr<std::vector<KernelExpansion>> SweepBackward(const OptionProblem& problem,
                                                           Coverage coverage,
                                                           std::span<const Event> events,
                                                           const TrainingContext& context = {});

// Solves and prices today, keeping nothing.
absl::StatusOr<Quote> QuoteOnce(const OptionProblem& problem, CostlyGreeks greeks,
                                const TrainingContext& context = {});

// A bound on the error of any price of this option, in money.
double ExpectedTdError(const OptionProblem& problem);

// These two keep the contracts of PlanTraining and Train.
absl::StatusOr<TrainingCost> PlanExpectedTd(const OptionProblem& problem,
                                            const SolverOptions& options);
absl::StatusOr<Solution> TrainByExpectedTd(const OptionProblem& problem,
                                           const SolverOptions& options,
                                           const TrainingContext& context = {});

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_BERMUDAN_EXPECTED_TD_H_
