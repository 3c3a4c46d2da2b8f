#ifndef CORE_MARKOV_PROBLEM_DYNAMICS_H_
#define CORE_MARKOV_PROBLEM_DYNAMICS_H_

#include <cstddef>
#include <span>

#include "absl/status/status.h"
#include "core/markov/problem/markov_problem.h"
#include "core/mdp/process.h"
#include "core/support/columns.h"

namespace kerneltd {

// Runs a problem's formulas on batches of states. Each of these fails with INVALID_ARGUMENT, naming
// the formula and the state, where a value that matters is not finite. `states` has a column for
// each state variable, and then one for each control.

enum class Stops {
  // Only actions that go on have columns, and `stop_values` holds the best of the others.
  kMerged,
  // Every action has a column, and `stop_values` is for terminal states alone.
  kSeparate,
};

// Fills the stop values and known rewards of `observation`. Also fails in a state that is not
// terminal and allows no action.
absl::Status ObserveRewards(const MarkovProblem& problem, int step, const Columns& states,
                            Stops stops, Observation& observation);

// What ObserveRewards takes for one state, to within a small factor.
double ObservationNanoseconds(const MarkovProblem& problem);

// `action` counts all the problem's actions. Also fails if an integer variable gets a fraction.
absl::Status TakeStep(const MarkovProblem& problem, int step, const Columns& states, size_t action,
                      const Columns& normals, Transition& transition);

// The factor for the step that `action` takes from each state.
absl::Status FindDiscounts(const MarkovProblem& problem, int step, const Columns& states,
                           size_t action, std::span<double> discounts);

}  // namespace kerneltd

#endif  // CORE_MARKOV_PROBLEM_DYNAMICS_H_
