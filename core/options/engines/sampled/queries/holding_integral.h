#ifndef CORE_OPTIONS_ENGINES_SAMPLED_QUERIES_HOLDING_INTEGRAL_H_
#define CORE_OPTIONS_ENGINES_SAMPLED_QUERIES_HOLDING_INTEGRAL_H_

#include <cstddef>
#include <vector>

#include "absl/status/status.h"
#include "core/options/engines/sampled/option_process.h"
#include "core/options/engines/sampled/queries/holding.h"
#include "core/options/engines/sampled/queries/time_band.h"
#include "core/solvers/duality/step_evaluators.h"
#include "core/support/columns.h"

namespace kerneltd {

// The value of holding on at a `time` in `band`, as the expectation of the next event's value.
// A fixed quadrature takes it for each row, which costs about a thousand times what a fit does.
// CANCELLED if Interrupted.
absl::Status IntegrateHolding(const OptionProcess& process, const StepEvaluators& model,
                              const TimeBand& band, double time, const Columns& log_spots,
                              HoldingGreeks greeks, Holding& holding);

// For each asset, how far its log price moves either way in a second difference over this `law`.
std::vector<double> DifferenceSteps(const OptionProcess& process, const MarketStep& law);

// Of one row's quadrature, early in the first step.
size_t NodesPerIntegral(const OptionProcess& process);

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_SAMPLED_QUERIES_HOLDING_INTEGRAL_H_
