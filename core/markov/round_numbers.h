#ifndef CORE_MARKOV_ROUND_NUMBERS_H_
#define CORE_MARKOV_ROUND_NUMBERS_H_

#include <span>

#include "absl/status/statusor.h"
#include "core/markov/formula_process.h"
#include "core/solvers/accuracy.h"

namespace kerneltd {

// Users ask at round numbers and at the ends of the box, which is also where their formulas put
// jumps, and evenly spread states never land there. This measures a model at such states at step 0,
// a few at a time so that one bad state shows, and gives the worst error. Zero for a process whose
// jumps are smoothed by continuous noise, held exactly by a table, or everywhere.
absl::StatusOr<double> ErrorAtRoundNumbers(const FormulaProcess& process,
                                           std::span<const KernelExpansion> continuation,
                                           const AccuracyEffort& effort, const RandomStream& random,
                                           Pacer& pacer);

}  // namespace kerneltd

#endif  // CORE_MARKOV_ROUND_NUMBERS_H_
