#ifndef CORE_OPTIONS_ENGINES_BERMUDAN_SWEEP_COST_H_
#define CORE_OPTIONS_ENGINES_BERMUDAN_SWEEP_COST_H_

#include "core/options/option_problem.h"
#include "core/solvers/training.h"

namespace kerneltd {

// What SweepBackward is expected to take, at any volatility. It takes a small part of that time.
TrainingCost BermudanSweepCost(const OptionProblem& problem);

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_BERMUDAN_SWEEP_COST_H_
