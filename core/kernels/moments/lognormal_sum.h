#ifndef CORE_KERNELS_MOMENTS_LOGNORMAL_SUM_H_
#define CORE_KERNELS_MOMENTS_LOGNORMAL_SUM_H_

#include <vector>

#include "core/support/columns.h"

namespace kerneltd {

// The mean and the standard deviation of the logarithm of a sum of correlated lognormal variables,
// if the sum is taken to be lognormal and each variable to keep its share of it.
//
// `log_means` has a column per variable, with the logarithm of its mean, and `covariance` is that
// of their logarithms, by rows. `moments` gets two columns, of which the deviation is never quite
// zero.
void LognormalSum(const Columns& log_means, const std::vector<double>& covariance,
                  Columns& moments);

// The chain rule. `gradient` is a function's in the two moments, and `slopes` gets its derivatives
// in `log_means`.
void PullBackLognormalSum(const Columns& log_means, const std::vector<double>& covariance,
                          const Columns& gradient, Columns& slopes);

}  // namespace kerneltd

#endif  // CORE_KERNELS_MOMENTS_LOGNORMAL_SUM_H_
