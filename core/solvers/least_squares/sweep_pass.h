#ifndef CORE_SOLVERS_LEAST_SQUARES_SWEEP_PASS_H_
#define CORE_SOLVERS_LEAST_SQUARES_SWEEP_PASS_H_

#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/kernels/kernel_expansion.h"
#include "core/mdp/process.h"
#include "core/sampling/random_stream.h"
#include "core/solvers/least_squares/sweep_size.h"
#include "core/solvers/progress_monitor.h"
#include "core/solvers/training.h"

namespace kerneltd {

// INVALID_ARGUMENT, naming the field, if a sweep cannot honour one of the options.
absl::Status CheckSweepOptions(const Process::Shape& shape, const SolverOptions& options);

// With the method, the kernel and the sampling that a sweep uses unless told otherwise.
SolverOptions WithSweepDefaults(SolverOptions options);

// One backward sweep: the continuation values at each step before the horizon, each regressed on
// the expected values of the step after it. `options` are from WithSweepDefaults.
absl::StatusOr<std::vector<KernelExpansion>> RegressBackward(const Process& process,
                                                             const SolverOptions& options,
                                                             const SweepSize& size,
                                                             const RandomStream& random,
                                                             ProgressMonitor& monitor);

}  // namespace kerneltd

#endif  // CORE_SOLVERS_LEAST_SQUARES_SWEEP_PASS_H_
