#ifndef CORE_MARKOV_BLOCK_EVALUATOR_H_
#define CORE_MARKOV_BLOCK_EVALUATOR_H_

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "core/kernels/expansion_evaluator.h"
#include "core/markov/state_evaluator.h"
#include "core/solvers/kernel_model.h"
#include "core/solvers/process.h"

namespace kerneltd {

// What formula and recorded models share: checking the rows, cutting them into blocks, the backup
// and the problem's sign.
class BlockEvaluator : public StateEvaluator {
 public:
  struct Description {
    std::vector<std::string> state_names;
    // Empty if no variable is an integer.
    std::vector<bool> integer;
    std::vector<std::string> action_names;
    size_t horizon = 0;
    double sign = 1;
    // What a state takes besides the kernels.
    double nanoseconds = 0;
  };

  // INVALID_ARGUMENT unless `model` has sound expansions and regions of these sizes.
  static absl::Status CheckModel(const KernelModel& model, const Description& description,
                                 size_t feature_count, double output_count);

  const std::vector<std::string>& state_names() const final { return description_.state_names; }
  const std::vector<std::string>& action_names() const final { return description_.action_names; }
  absl::Status Evaluate(size_t step, std::span<const double> states, const Decisions& decisions,
                        size_t first_row) const final;
  size_t work_per_state() const final { return work_per_state_; }

 protected:
  // `model` must have passed CheckModel, and must outlive this.
  BlockEvaluator(Description description, const KernelModel& model);

  // Gives each of the problem's actions a column of known rewards and one of continuation values.
  // `expansion` is null at the horizon.
  virtual absl::Status Appraise(int step, const Columns& states,
                                const ExpansionEvaluator* expansion, Observation& observation,
                                Columns& continuation) const = 0;

 private:
  absl::Status CheckRows(size_t step, std::span<const double> states, size_t first_row) const;
  absl::Status NameBadRow(int step, const Columns& states, size_t first_row) const;
  const ExpansionEvaluator* ExpansionAt(size_t step) const;

  Description description_;
  const KernelModel& model_;
  std::vector<ExpansionEvaluator> expansions_;
  size_t work_per_state_;
};

}  // namespace kerneltd

#endif  // CORE_MARKOV_BLOCK_EVALUATOR_H_
