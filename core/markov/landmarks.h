#ifndef CORE_MARKOV_LANDMARKS_H_
#define CORE_MARKOV_LANDMARKS_H_

#include <vector>

#include "absl/status/statusor.h"
#include "core/markov/formula_process.h"
#include "core/solvers/pacer.h"
#include "core/support/columns.h"
#include "core/support/interval.h"

namespace kerneltd {

// A band, a peak or a target may be too narrow for any evenly spread state to show. But a formula
// has to say where it is, and does so by a difference or a comparison: `abs(x - 61.3) < 0.1`.

// States of `box` at which such differences change sign at `step`, in each variable that moves one,
// with the draws at their medians and the first action that goes on.
absl::StatusOr<Columns> Landmarks(const FormulaProcess& process, int step, const Box& box,
                                  Pacer& pacer);

// The first few steps after which a comparison of `t` alone changes, such as 2 and 3 for `t == 3`.
std::vector<int> StepsBeforeDates(const MarkovProblem& problem);

}  // namespace kerneltd

#endif  // CORE_MARKOV_LANDMARKS_H_
