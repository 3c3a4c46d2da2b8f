#ifndef CORE_SUPPORT_WHOLE_NUMBERS_H_
#define CORE_SUPPORT_WHOLE_NUMBERS_H_

#include <cmath>

namespace kerneltd {

// Forgives the rounding in a formula such as 0.1 * n * 10.
inline constexpr double kWholeTolerance = 1e-9;

// Adding 1.5 * 2^52 rounds away any fraction, and unlike std::rint it is inlined on every CPU.
inline double Nearest(double value) { return (value + 0x1.8p52) - 0x1.8p52; }

inline bool IsWhole(double value) {
  return std::abs(value - Nearest(value)) <= kWholeTolerance || std::abs(value) > 0x1p50;
}

}  // namespace kerneltd

#endif  // CORE_SUPPORT_WHOLE_NUMBERS_H_
