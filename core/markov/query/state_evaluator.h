#ifndef CORE_MARKOV_QUERY_STATE_EVALUATOR_H_
#define CORE_MARKOV_QUERY_STATE_EVALUATOR_H_

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"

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

  // Roughly how many nanoseconds a state takes. Its gradient takes twice that for each variable.
  virtual size_t work_per_state() const = 0;
};

}  // namespace kerneltd

#endif  // CORE_MARKOV_QUERY_STATE_EVALUATOR_H_
