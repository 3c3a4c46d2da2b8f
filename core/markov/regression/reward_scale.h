#ifndef CORE_MARKOV_REGRESSION_REWARD_SCALE_H_
#define CORE_MARKOV_REGRESSION_REWARD_SCALE_H_

#include "core/markov/regression/formula_process.h"
#include "core/support/columns.h"

namespace kerneltd {

// A few states spread over the problem's box, the same on every call.
Columns BoxStates(const FormulaProcess& process);

// The largest in size of what any choice pays, on a step with no noise. Zero if a formula fails.
double LargestReward(const FormulaProcess& process, const Columns& states);

// About how many steps' rewards make up a value. Infinite with no discount and no horizon.
double StepsThatCount(const Process& process);

}  // namespace kerneltd

#endif  // CORE_MARKOV_REGRESSION_REWARD_SCALE_H_
