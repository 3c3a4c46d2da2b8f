#ifndef CORE_OPTIONS_ENGINES_SAMPLED_CALL_TAILS_H_
#define CORE_OPTIONS_ENGINES_SAMPLED_CALL_TAILS_H_

#include <vector>

#include "absl/status/status.h"
#include "core/options/engines/sampled/market_step.h"
#include "core/options/engines/sampled/option_process.h"
#include "core/options/option_problem.h"
#include "core/solvers/duality/path_tilts.h"

namespace kerneltd {

// A call grows with its level, so a volatile one owes much of its value to paths too rare to be
// drawn. Unless some samples are led there, the model is wrong there and its bounds do not see it.

// A lognormal quantity: the power of each asset's price in it.
using Powers = std::vector<double>;

// The parts of a basket call's level that have such a tail. None for any other option: a put is
// bounded, and a call on one asset is hedged.
std::vector<Powers> VolatileParts(const OptionProblem& problem);

// INVALID_ARGUMENT if one step alone has a tail that its quadrature cannot reach.
absl::Status CheckTails(const OptionProblem& problem);

// By rows: for each part, the mean of the draws of `law` when that part is the unit of account.
std::vector<double> TailDrifts(const std::vector<Powers>& parts, const MarketStep& law);

// The TailDrifts of each step.
PathTilts TiltsOf(const OptionProcess& process);

// As in SweepSize.
double MostUsualValue(const OptionProcess& process);

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_SAMPLED_CALL_TAILS_H_
