#ifndef CORE_SUPPORT_WRAP_H_
#define CORE_SUPPORT_WRAP_H_

#include <cmath>

#include "core/support/interval.h"

namespace kerneltd {

// The number in [low, high) that is a whole number of periods from `value`. One that is there
// already is unchanged, and one that is not finite gives NaN.
inline double Wrap(double value, Interval period) {
  if (value >= period.low && value < period.high) return value;
  const double wrapped = value - period.width() * std::floor((value - period.low) / period.width());
  // Only rounding can have left it outside, and then it is at the seam.
  return wrapped < period.low || wrapped >= period.high ? period.low : wrapped;
}

}  // namespace kerneltd

#endif  // CORE_SUPPORT_WRAP_H_
