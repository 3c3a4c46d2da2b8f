#ifndef CORE_SOLVERS_DUALITY_STOPPING_INTERVALS_H_
#define CORE_SOLVERS_DUALITY_STOPPING_INTERVALS_H_

#include <vector>

#include "absl/status/statusor.h"
#include "core/kernels/expansion_evaluator.h"
#include "core/mdp/process.h"
#include "core/support/interval.h"

namespace kerneltd {

// For a process with one state variable: the states within `range` in which a model stops at
// `step`, in ascending order. An interval narrower than a thousandth of the range may be missed.
absl::StatusOr<std::vector<Interval>> StoppingIntervals(const Process& process, int step,
                                                        const ExpansionEvaluator& continuation,
                                                        Interval range);

}  // namespace kerneltd

#endif  // CORE_SOLVERS_DUALITY_STOPPING_INTERVALS_H_
