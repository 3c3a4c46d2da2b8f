#ifndef CORE_SUPPORT_NORMAL_H_
#define CORE_SUPPORT_NORMAL_H_

#include <algorithm>
#include <cmath>
#include <numbers>

namespace kerneltd {

// The standard normal law, one number at a time. core/linalg/column_math.h has it for columns.

inline constexpr double kNormalPeak = std::numbers::inv_sqrtpi / std::numbers::sqrt2;

inline double NormalDensity(double z) { return kNormalPeak * std::exp(-0.5 * z * z); }
inline double NormalCdf(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }

// The nearest chance whose normal quantile is finite.
inline double InsideUnitInterval(double chance) {
  return std::clamp(chance, 0x1p-1000, 1 - 0x1p-53);
}

}  // namespace kerneltd

#endif  // CORE_SUPPORT_NORMAL_H_
