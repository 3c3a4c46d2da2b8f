#ifndef CORE_SOLVERS_ACCURACY_ACCURACY_H_
#define CORE_SOLVERS_ACCURACY_ACCURACY_H_

#include <cstddef>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/kernels/kernel_expansion.h"
#include "core/mdp/process.h"
#include "core/sampling/random_stream.h"
#include "core/solvers/progress_monitor.h"

namespace kerneltd {

struct Accuracy {
  // The absolute error to expect in a value. Infinite if the model is not finite.
  double error = 0;
  // The root mean square of the values.
  double value_size = 0;
  // Root mean squares, in one step: the Bellman residual, and the error of one quadrature rule.
  double residual = 0;
  double quadrature_error = 0;
};

struct AccuracyEffort {
  // In each quadrature rule: a power of two. The estimate cannot fall below these rules' own error.
  size_t nodes = 64;
  // About how many transitions to spend on residuals along paths.
  size_t path_transitions = 1 << 17;
  // The last step of a horizon has this many times the nodes.
  size_t last_step_factor = 1;
};

// Measures a model at `states`, which should be fresh, evenly spread and at least 16. The error in
// a value is the expected discounted sum of the Bellman residuals that the model's own policy
// meets from there on:
//
//   V_policy(x_0) - V(x_0) = E[sum_t discount^t * (T V - V)(x_t)].
//
// The first term is taken at every state and over all actions, so that it shows a wrong choice
// too. The others come from rollouts. `continuation` is as in a KernelModel.
absl::StatusOr<Accuracy> MeasureAccuracy(const Process& process,
                                         std::span<const KernelExpansion> continuation, int step,
                                         const Columns& states, const AccuracyEffort& effort,
                                         const RandomStream& random, ProgressMonitor& monitor);

// The same at states that the process spreads. With a horizon, the worst of three steps.
absl::StatusOr<Accuracy> MeasureAccuracy(const Process& process,
                                         std::span<const KernelExpansion> continuation,
                                         const AccuracyEffort& effort, const RandomStream& random,
                                         ProgressMonitor& monitor);

// The steps at which to measure: the first and, with a horizon, the middle one and the last.
std::vector<int> StepsToMeasure(const Process::Shape& shape);

// Each figure's larger value.
Accuracy Worst(const Accuracy& first, const Accuracy& second);

}  // namespace kerneltd

#endif  // CORE_SOLVERS_ACCURACY_ACCURACY_H_
