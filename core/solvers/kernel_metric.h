#ifndef CORE_SOLVERS_KERNEL_METRIC_H_
#define CORE_SOLVERS_KERNEL_METRIC_H_

#include <cstddef>

#include "core/kernels/kernel_expansion.h"
#include "core/support/columns.h"

namespace kerneltd {

// The metric under which `features` are centred and uncorrelated, with variances that sum to 1.
// Directions in which they do not vary are dropped, but one coordinate always remains.
Metric WhiteningMetric(const Columns& features);

// The same, stretched along the directions in which a function changes and cut to the `max_rank`
// that matter most. `gradients` has a column per feature, and a row for each of any number of
// points.
Metric GradientMetric(const Columns& features, const Columns& gradients, size_t max_rank);

}  // namespace kerneltd

#endif  // CORE_SOLVERS_KERNEL_METRIC_H_
