#ifndef CORE_MARKOV_QUERY_STATE_EVALUATOR_H_
#define CORE_MARKOV_QUERY_STATE_EVALUATOR_H_

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "core/support/columns.h"

namespace kerneltd {

// Where the answers for a batch of states go. Each part is in the problem's own sign, and means
// what its namesake in EvaluateResponse does. All but `values` may be left empty.
struct Decisions {
  std::span<double> values;
  std::span<int> actions;
  std::span<double> action_values;
  std::span<double> controls;
  std::span<double> gradients;
};

// A policy's choices in a batch of states.
struct GreedyChoices {
  // In the sign to maximise.
  std::vector<double> values;
  // kStop in a terminal state. A chain with no decisions has the one action 0.
  std::vector<int> actions;
  // A column for each control; NaN where the process ends.
  Columns controls;
};

// Answers for the states of a formula or recorded problem. Safe to share between threads.
class StateEvaluator {
 public:
  virtual ~StateEvaluator() = default;

  virtual const std::vector<std::string>& state_names() const = 0;
  virtual const std::vector<std::string>& action_names() const = 0;
  virtual const std::vector<std::string>& control_names() const = 0;

  // `states` holds whole rows, one after another. A bad row fails the batch and is named,
  // counting from `first_row`: OUT_OF_RANGE if it is outside the trained region, and otherwise
  // INVALID_ARGUMENT.
  virtual absl::Status Evaluate(size_t step, std::span<const double> states,
                                const Decisions& decisions, size_t first_row = 0) const = 0;

  // For states that paths have reached, which may lie outside the trained region. Periodic
  // variables must be wrapped, and `step` within the horizon. INVALID_ARGUMENT if a formula fails.
  virtual absl::Status Choose(int step, const Columns& states, GreedyChoices& choices) const = 0;

  // Roughly how many nanoseconds a state takes. Its gradient takes twice that for each variable.
  virtual size_t work_per_state() const = 0;
};

}  // namespace kerneltd

#endif  // CORE_MARKOV_QUERY_STATE_EVALUATOR_H_
