#ifndef CORE_KERNELS_MOMENTS_NORMAL_MAXIMUM_H_
#define CORE_KERNELS_MOMENTS_NORMAL_MAXIMUM_H_

#include <vector>

#include "core/support/columns.h"

namespace kerneltd {

// The mean and the standard deviation of the largest of several correlated normal variables, by
// Clark's approximation: each joins the maximum of those before it, which is taken to be normal. It
// is exact for two, and closest when the variances ascend. Both are smooth in the variables' means.
//
// `means` has a column per variable and is finite, and `covariance` is by rows. `moments` gets two
// columns, of which the deviation is never quite zero.
void NormalMaximum(const Columns& means, const std::vector<double>& covariance, Columns& moments);

// The chain rule. `gradient` is a function's in the two moments, and `slopes` gets its derivatives
// in the means.
void PullBackNormalMaximum(const Columns& means, const std::vector<double>& covariance,
                           const Columns& gradient, Columns& slopes);

}  // namespace kerneltd

#endif  // CORE_KERNELS_MOMENTS_NORMAL_MAXIMUM_H_
