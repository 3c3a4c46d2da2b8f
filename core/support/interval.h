#ifndef CORE_SUPPORT_INTERVAL_H_
#define CORE_SUPPORT_INTERVAL_H_

#include <algorithm>
#include <limits>
#include <vector>

namespace kerneltd {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

// Closed at both ends, either of which may be infinite.
struct Interval {
  double low = 0;
  double high = 0;

  double width() const { return high - low; }
  bool Contains(double value) const { return low <= value && value <= high; }
  friend bool operator==(const Interval&, const Interval&) = default;
};

// The smallest interval that holds both. One whose low end is above its high end holds nothing.
inline Interval Hull(Interval first, Interval second) {
  return {std::min(first.low, second.low), std::max(first.high, second.high)};
}

// One interval per coordinate.
using Box = std::vector<Interval>;

}  // namespace kerneltd

#endif  // CORE_SUPPORT_INTERVAL_H_
