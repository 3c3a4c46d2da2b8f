#ifndef CORE_SUPPORT_NORMAL_H_
#define CORE_SUPPORT_NORMAL_H_

#include <cmath>
#include <numbers>

namespace kerneltd {

// The standard normal law, one number at a time. core/kernels/column_math.h has it for columns.

inline constexpr double kNormalPeak = std::numbers::inv_sqrtpi / std::numbers::sqrt2;

inline double NormalDensity(double z) { return kNormalPeak * std::exp(-0.5 * z * z); }
inline double NormalCdf(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }

}  // namespace kerneltd

#endif  // CORE_SUPPORT_NORMAL_H_
