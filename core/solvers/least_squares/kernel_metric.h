#ifndef CORE_SOLVERS_LEAST_SQUARES_KERNEL_METRIC_H_
#define CORE_SOLVERS_LEAST_SQUARES_KERNEL_METRIC_H_

#include <cstddef>

#include "core/kernels/kernel_expansion.h"
#include "core/support/columns.h"

namespace kerneltd {

// The metric under which `features` are centred and uncorrelated, with variances that sum to 1.
// Directions in which they do not vary are dropped, but one coordinate always remains.
Metric WhiteningMetric(const Columns& features);

// Whether no feature is constant, or nearly a linear function of the others.
bool VaryFreely(const Columns& features);

// Suits functions that depend on several directions. Those of nearly one want twice as much.
inline constexpr double kUsualAnisotropy = 0.25;

// The same, stretched along the directions in which a function changes and cut to the `max_rank`
// that matter most. `gradients` has a column per feature, and a row for each of any number of
// points. Each eigenvector of their mean outer product is stretched by eigenvalue^anisotropy.
Metric GradientMetric(const Columns& features, const Columns& gradients, size_t max_rank,
                      double anisotropy = kUsualAnisotropy);

}  // namespace kerneltd

#endif  // CORE_SOLVERS_LEAST_SQUARES_KERNEL_METRIC_H_
