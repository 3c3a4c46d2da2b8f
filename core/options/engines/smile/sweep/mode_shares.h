#ifndef CORE_OPTIONS_ENGINES_SMILE_SWEEP_MODE_SHARES_H_
#define CORE_OPTIONS_ENGINES_SMILE_SWEEP_MODE_SHARES_H_

#include <vector>

#include "core/options/engines/smile/sweep/smile_sweep.h"
#include "core/options/market.h"

namespace kerneltd {

// The share of each mode, at this variance, that delta and gamma should take. Empty for all of
// every mode.
//
// Short waves last only at the lowest variances, but the polynomials through the variance nodes
// carry some of them to every other. A price hardly feels that, and gamma ripples. So a mode is
// left out if the variance up to the next event is sure to have damped it below what leaks in.
std::vector<double> ModeShares(const Asset& asset, const SmileHolding& holding, double variance);

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_SMILE_SWEEP_MODE_SHARES_H_
