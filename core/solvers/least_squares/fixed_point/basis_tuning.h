#ifndef CORE_SOLVERS_LEAST_SQUARES_FIXED_POINT_BASIS_TUNING_H_
#define CORE_SOLVERS_LEAST_SQUARES_FIXED_POINT_BASIS_TUNING_H_

#include <cstddef>
#include <optional>

#include "absl/status/statusor.h"
#include "core/kernels/kernel_expansion.h"
#include "core/sampling/random_stream.h"
#include "core/solvers/least_squares/kernel_basis.h"
#include "core/solvers/progress_monitor.h"
#include "core/support/columns.h"

namespace kerneltd {

// The parts of a regression that suit one function better than another.
struct BasisTuning {
  Metric metric;
  BasisOptions options;
  double ridge = 1e-10;
};

// Returns `tuning` with the metric, bandwidth factor and ridge that best predict a held-out part of
// `targets`, which has a column per output, is NaN where an output is not in use, and was fitted
// by `fit` at `features`. A fixed bandwidth keeps its metric.
absl::StatusOr<BasisTuning> TuneBasis(BasisTuning tuning, const Columns& features,
                                      const Columns& targets, const KernelExpansion& fit,
                                      const RandomStream& random, ProgressMonitor& monitor);

}  // namespace kerneltd

#endif  // CORE_SOLVERS_LEAST_SQUARES_FIXED_POINT_BASIS_TUNING_H_
