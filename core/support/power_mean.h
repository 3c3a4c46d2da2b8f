#ifndef CORE_SUPPORT_POWER_MEAN_H_
#define CORE_SUPPORT_POWER_MEAN_H_

#include <algorithm>
#include <cmath>
#include <span>

#include "core/support/interval.h"

namespace kerneltd {

// (mean of |x| ^ power) ^ (1 / power) for a power of 2 or 4, without overflow or underflow.
// Infinite if any value is not finite.
inline double PowerMean(std::span<const double> values, int power) {
  double largest = 0;
  for (double value : values) {
    largest = std::isnan(value) ? kInfinity : std::max(largest, std::abs(value));
  }
  if (largest == 0 || largest == kInfinity) return largest;
  double sum = 0;
  for (double value : values) {
    const double square = (value / largest) * (value / largest);
    sum += power == 4 ? square * square : square;
  }
  return largest * std::pow(sum / values.size(), 1.0 / power);
}

}  // namespace kerneltd

#endif  // CORE_SUPPORT_POWER_MEAN_H_
