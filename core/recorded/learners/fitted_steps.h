#ifndef CORE_RECORDED_LEARNERS_FITTED_STEPS_H_
#define CORE_RECORDED_LEARNERS_FITTED_STEPS_H_

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "core/recorded/learners/action_trees.h"
#include "core/recorded/record.h"
#include "core/support/columns.h"

namespace kerneltd {

// The mean of the next state, given that the process goes on, as recorded rows show it.
// Immutable, as is the class below. Both obey an InterruptionScope.
class MeanStep {
 public:
  using State = RegressionTree::Point;

  // `rows` are some of those of `record`, which must outlive this.
  MeanStep(const Record& record, const RecordedRows& rows);

  // A periodic variable is not wrapped.
  double Next(size_t axis, size_t action, const State& state) const {
    return state[axis] + changes_[axis].Predict(action, state);
  }

  // For each of `rows`, how far its next state is from the mean, in the record's units. Zero
  // if it ends.
  Columns Innovations(const RecordedRows& rows) const;

 private:
  const Record& record_;
  std::vector<ActionTrees> changes_;
};

// One step of the process from any state, as recorded rows show it.
//
// A step is usually far simpler than the values that it leads to: a price may revert along one
// straight line whatever is done. Fitting it pools rows that no kernel over the values could.
class FittedSteps {
 public:
  using State = RegressionTree::Point;

  // A quadrature for the next state's departure from its mean, in the record's units.
  struct Scatter {
    Columns nodes;
    std::vector<double> weights;
    // For each axis. The nodes themselves have a little less.
    std::vector<double> variances;
  };

  // `rows` are some of the record's.
  FittedSteps(const Record& record, const RecordedRows& rows);

  double Reward(size_t action, const State& state) const { return rewards_.Predict(action, state); }
  double EndingChance(size_t action, const State& state) const;
  const MeanStep& mean() const { return mean_; }
  // From the rows around the state that scatter alike.
  const Scatter& ScatterAt(size_t action, const State& state) const {
    return scatters_[regions_->Leaf(action, state)];
  }

 private:
  ActionTrees rewards_;
  ActionTrees endings_;
  MeanStep mean_;
  std::optional<ActionTrees> regions_;
  std::vector<Scatter> scatters_;
};

}  // namespace kerneltd

#endif  // CORE_RECORDED_LEARNERS_FITTED_STEPS_H_
