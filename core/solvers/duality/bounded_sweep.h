#ifndef CORE_SOLVERS_DUALITY_BOUNDED_SWEEP_H_
#define CORE_SOLVERS_DUALITY_BOUNDED_SWEEP_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/kernels/kernel_expansion.h"
#include "core/mdp/process.h"
#include "core/solvers/duality/stopping_bounds.h"
#include "core/solvers/least_squares/sweep_size.h"
#include "core/solvers/progress_monitor.h"
#include "core/solvers/training.h"

namespace kerneltd {

// Stopping problems whose value in one state is wanted with an interval. The process is one that
// StoppingBounds accepts.

// A whole run takes at most about this many times the samples of its last sweep.
inline constexpr double kBoundedSweepOverhead = 4;

struct BoundedModel {
  std::vector<KernelExpansion> continuation;
  // Of the sweep that made it.
  SweepSize size;
  BoundsEstimate bounds;
};

struct BoundsGoal {
  // The state at step 0.
  std::vector<double> start;
  PathTilts tilts;
  // As in SweepSize.
  double most_usual_value = kInfinity;
  // Half the interval's width. With none, all the samples are used.
  std::optional<double> tolerance;
  // The most for one step of one sweep. The bounds may take twice as many.
  uint64_t samples = 0;
};

// Sweeps with ever more samples, and follows ever more paths, until the goal is met, the samples
// are used or the time is up. `options` are from WithSweepDefaults.
absl::StatusOr<BoundedModel> SweepWithBounds(const Process& process, const SolverOptions& options,
                                             const BoundsGoal& goal, ProgressMonitor& monitor);

// Bounds from a model that any solver has made.
absl::StatusOr<BoundsEstimate> BoundModel(const Process& process,
                                          const std::vector<KernelExpansion>& continuation,
                                          const BoundsGoal& goal, uint64_t seed,
                                          ProgressMonitor& monitor);

}  // namespace kerneltd

#endif  // CORE_SOLVERS_DUALITY_BOUNDED_SWEEP_H_
