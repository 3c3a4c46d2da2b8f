#ifndef CORE_SOLVERS_ACCURACY_VALUE_TABLE_H_
#define CORE_SOLVERS_ACCURACY_VALUE_TABLE_H_

#include <cstddef>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "core/kernels/expansion_evaluator.h"
#include "core/mdp/lookahead.h"
#include "core/mdp/process.h"
#include "core/solvers/progress_monitor.h"

namespace kerneltd {

// A model's values at one step, worked out once at every level and on a fine grid of up to one
// feature. Valuing a state means trying every action, so without this a backup of every action
// costs the square of their number. Where interpolation would be inexact, it asks the model.
//
// As a process it moves as the original does, and every state is terminal with the model's value.
class ValueTable final : public Process {
 public:
  // Null unless a table is possible, and worth making for this many lookups. `continuation` is null
  // at the horizon. Both it and `process` must outlive the result.
  static absl::StatusOr<std::unique_ptr<ValueTable>> CreateIfWorthwhile(
      const Process& process, int step, const ExpansionEvaluator* continuation, size_t lookups,
      ProgressMonitor& monitor);

  // What making and valuing a next state takes in a large pass, with a table if it would have one.
  // `evaluation_nanoseconds` is the kernels' part without.
  static double TransitionNanoseconds(const Process& process, double evaluation_nanoseconds);

  // Fills the features, levels, values and choices. A choice may be that of a grid point beside.
  absl::Status EvaluateGreedily(const Columns& states, GreedyValues& greedy) const;

  const Shape& shape() const override { return shape_; }
  double StepNanoseconds() const override { return nanoseconds_; }
  double Discount(int step) const override { return process_.Discount(step); }
  size_t spread_size() const override { return process_.spread_size(); }
  void SpreadStates(int step, const Columns& uniforms, Columns& states) const override;
  const NoiseStructure& noise_structure() const override { return process_.noise_structure(); }
  void FindEdges(int step, const Columns& states, int action, size_t cut, const Columns& normals,
                 Columns& edges) const override {
    process_.FindEdges(step, states, action, cut, normals, edges);
  }
  absl::Status Observe(int step, const Columns& states, Observation& observation) const override;
  absl::Status Advance(int step, const Columns& states, int action, const Columns& normals,
                       Transition& transition) const override;

 private:
  ValueTable(const Process& process, int step, const ExpansionEvaluator* continuation);

  absl::Status Fill(ProgressMonitor& monitor);
  void FindRoughPoints();

  const Process& process_;
  int step_;
  const ExpansionEvaluator* continuation_;
  Shape shape_;
  double nanoseconds_ = 0;
  size_t points_ = 1;
  Interval side_;
  // Level after level.
  std::vector<double> values_;
  std::vector<int> choices_;
  std::vector<bool> rough_;
};

// `states` at each level in turn.
Columns AtEveryLevel(const Process& process, Columns states);

}  // namespace kerneltd

#endif  // CORE_SOLVERS_ACCURACY_VALUE_TABLE_H_
