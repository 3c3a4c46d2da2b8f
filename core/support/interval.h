#ifndef CORE_SUPPORT_INTERVAL_H_
#define CORE_SUPPORT_INTERVAL_H_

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

// One interval per coordinate.
using Box = std::vector<Interval>;

}  // namespace kerneltd

#endif  // CORE_SUPPORT_INTERVAL_H_
