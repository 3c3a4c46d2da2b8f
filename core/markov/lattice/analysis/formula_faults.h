#ifndef CORE_MARKOV_LATTICE_ANALYSIS_FORMULA_FAULTS_H_
#define CORE_MARKOV_LATTICE_ANALYSIS_FORMULA_FAULTS_H_

#include <cstddef>
#include <optional>

#include "absl/status/status.h"
#include "core/markov/problem/markov_problem.h"
#include "core/support/columns.h"

namespace kerneltd::lattice {

// For a row of `states` at which the lattice found no value, under `action` if there is one:
// INVALID_ARGUMENT, naming the formula, the state and the draws. OK if no step from that very state
// fails, as when it only shares a cell with one that does.
absl::Status NameFault(const MarkovProblem& problem, int step, const Columns& states, size_t row,
                       std::optional<size_t> action);

// The same under each action that is allowed there.
absl::Status NameAnyFault(const MarkovProblem& problem, int step, const Columns& states,
                          size_t row);

}  // namespace kerneltd::lattice

#endif  // CORE_MARKOV_LATTICE_ANALYSIS_FORMULA_FAULTS_H_
