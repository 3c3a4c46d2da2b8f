#ifndef CORE_MARKOV_REGRESSION_AXIS_CHOICE_H_
#define CORE_MARKOV_REGRESSION_AXIS_CHOICE_H_

#include <vector>

#include "core/markov/problem/markov_spec.h"
#include "core/markov/regression/reachable_set.h"
#include "core/solvers/kernel_model.h"

namespace kerneltd {

// Decides how each state variable enters the kernels: which integer variables get levels, and which
// others get a scale that is finest where answers are wanted. Without `may_warp`, features keep the
// state's own units.
std::vector<StateAxis> ChooseAxes(const MarkovSpec& spec, const ReachableSet& reachable,
                                  bool may_warp);

}  // namespace kerneltd

#endif  // CORE_MARKOV_REGRESSION_AXIS_CHOICE_H_
