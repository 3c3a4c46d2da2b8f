#ifndef CORE_SUPPORT_DISTANCE_H_
#define CORE_SUPPORT_DISTANCE_H_

#include <algorithm>
#include <functional>
#include <span>
#include <vector>

#include "core/support/power_mean.h"

namespace kerneltd {

// The root mean square of the differences.
inline double Distance(std::vector<double> first, std::span<const double> second) {
  std::ranges::transform(first, second, first.begin(), std::minus());
  return PowerMean(first, 2);
}

}  // namespace kerneltd

#endif  // CORE_SUPPORT_DISTANCE_H_
