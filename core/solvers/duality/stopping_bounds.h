#ifndef CORE_SOLVERS_DUALITY_STOPPING_BOUNDS_H_
#define CORE_SOLVERS_DUALITY_STOPPING_BOUNDS_H_

#include <cstddef>
#include <vector>

#include "absl/status/status.h"
#include "core/mdp/process.h"
#include "core/sampling/random_stream.h"
#include "core/solvers/duality/path_tilts.h"
#include "core/solvers/duality/step_evaluators.h"
#include "core/solvers/progress_monitor.h"
#include "core/support/interval.h"

namespace kerneltd {

struct BoundsEstimate {
  // A 95% interval for the true value.
  Interval interval() const { return {lower - lower_margin, upper + upper_margin}; }

  // The value of the model's policy, which the best policy's cannot be below.
  double lower = 0;
  // The dual bound, which no policy can beat.
  double upper = 0;
  // How far sampling may have moved each, at 97.5% confidence.
  double lower_margin = 0;
  double upper_margin = 0;
};

// Bounds on the value of going on from one state at step 0, which hold however wrong the model is.
// With V the model's value and E an unbiased quadrature,
//
//   M_t = sum over s < t of discounted (V_s+1 - E V_s+1)
//
// is a martingale. The lower bound is the mean of the discounted payoff less M where the policy
// stops, and the upper bound is the mean of its largest value on each path (Rogers; Haugh and
// Kogan). The closer the model, the closer the bounds and the less their noise.
//
// On tilted paths, each value and payoff is weighted by the likelihood of the path so far.
//
// The process has one action, which is allowed until the horizon.
class StoppingBounds {
 public:
  // Paths come in independent batches of this many.
  static constexpr size_t kBatchPaths = 32;

  // `process`, `model` and `tilts` must outlive this. `nodes` is a power of two.
  StoppingBounds(const Process& process, const StepEvaluators& model, std::vector<double> start,
                 const PathTilts& tilts, size_t nodes, const RandomStream& random);

  // Follows more paths. After an error, those that were finished still count.
  absl::Status AddBatches(size_t count, ProgressMonitor& monitor);

  size_t batches() const { return lower_.size(); }
  // Requires at least 16 batches.
  BoundsEstimate estimate() const;

 private:
  const Process& process_;
  const StepEvaluators& model_;
  std::vector<double> start_;
  const PathTilts& tilts_;
  size_t nodes_;
  RandomStream random_;
  // Each batch's means.
  std::vector<double> lower_;
  std::vector<double> upper_;
};

}  // namespace kerneltd

#endif  // CORE_SOLVERS_DUALITY_STOPPING_BOUNDS_H_
