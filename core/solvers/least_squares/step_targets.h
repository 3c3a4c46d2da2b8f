#ifndef CORE_SOLVERS_LEAST_SQUARES_STEP_TARGETS_H_
#define CORE_SOLVERS_LEAST_SQUARES_STEP_TARGETS_H_

#include <vector>

#include "absl/status/statusor.h"
#include "core/kernels/expansion_evaluator.h"
#include "core/mdp/process.h"
#include "core/sampling/random_stream.h"
#include "core/solvers/least_squares/sweep_size.h"
#include "core/solvers/progress_monitor.h"
#include "core/support/columns.h"

namespace kerneltd {

// What one step of a backward sweep regresses.
struct StepTargets {
  Columns features;
  // As in the process's shape.
  size_t trend_feature_count = 0;
  // A column per output. NaN where its action is not allowed.
  Columns targets;
  // How much each row counts in a fit.
  std::vector<double> weights;
  // For each row: how much the next step's value bends within reach of it, over all outputs.
  std::vector<double> curvatures;
};

// Takes the expected backup of `next`, at every level and for every action, in states spread over
// `step` and in those that paths have `visited` there, of which there may be none.
absl::StatusOr<StepTargets> SampleTargets(const Process& process, int step, const Columns& visited,
                                          const ExpansionEvaluator* next, const SweepSize& size,
                                          const RandomStream& random, ProgressMonitor& monitor);

}  // namespace kerneltd

#endif  // CORE_SOLVERS_LEAST_SQUARES_STEP_TARGETS_H_
