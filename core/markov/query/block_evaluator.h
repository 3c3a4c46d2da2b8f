#ifndef CORE_MARKOV_QUERY_BLOCK_EVALUATOR_H_
#define CORE_MARKOV_QUERY_BLOCK_EVALUATOR_H_

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/markov/query/state_evaluator.h"
#include "core/mdp/process.h"

namespace kerneltd {

// What formula and recorded models share: checking the rows, cutting them into blocks, the backup
// and the problem's sign.
class BlockEvaluator : public StateEvaluator {
 public:
  struct Description {
    std::vector<std::string> state_names;
    // Empty if no variable is an integer.
    std::vector<bool> integer;
    // Empty if no variable is periodic.
    std::vector<std::optional<Interval>> periods;
    std::vector<std::string> action_names;
    std::vector<std::string> control_names;
    size_t horizon = 0;
    double sign = 1;
    // What a state takes.
    double nanoseconds = 0;
  };

  const std::vector<std::string>& state_names() const final { return description_.state_names; }
  const std::vector<std::string>& action_names() const final { return description_.action_names; }
  const std::vector<std::string>& control_names() const final { return description_.control_names; }
  absl::Status Evaluate(size_t step, std::span<const double> states, const Decisions& decisions,
                        size_t first_row) const final;
  absl::Status Choose(int step, const Columns& states, GreedyChoices& choices) const final;
  size_t work_per_state() const final { return static_cast<size_t>(description_.nanoseconds); }

 protected:
  // `regions` is as in a KernelModel, and must outlive this.
  BlockEvaluator(Description description, const std::vector<Box>& regions)
      : description_(std::move(description)), regions_(regions) {}

  struct ActionValues {
    // Each of the problem's actions has a column of known rewards, and one of continuation values.
    Observation observation;
    Columns continuation;
    // The best for each state, or NaN where the process ends.
    Columns controls;
  };

  // `step` may be the horizon.
  virtual absl::Status ValueActions(int step, const Columns& states,
                                    ActionValues& values) const = 0;

 private:
  absl::Status CheckRows(size_t step, const Columns& states, size_t first_row) const;
  void WrapPeriodic(Columns& states) const;
  void FindGradients(int step, const Columns& states, std::span<double> gradients) const;
  // In the problem's sign, and NaN in a state where a formula fails.
  std::vector<double> ValuesOrNan(int step, const Columns& states) const;
  absl::Status NameBadRow(int step, const Columns& states, size_t first_row) const;

  Description description_;
  const std::vector<Box>& regions_;
};

}  // namespace kerneltd

#endif  // CORE_MARKOV_QUERY_BLOCK_EVALUATOR_H_
