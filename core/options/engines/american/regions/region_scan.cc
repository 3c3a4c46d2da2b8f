#include <algorithm>
#include <boost/math/tools/roots.hpp>
#include <cmath>

#include "core/options/engines/american/values/value_at_time.h"

namespace kerneltd {

std::vector<Interval> ScanForRegion(Right right, absl::FunctionRef<bool(double)> is_exercised) {
  // Depths in the money, in log price. Each is 1% past the last.
  constexpr Interval kDepths = {1e-9, 25};
  constexpr double kFirstStep = 1e-5;
  constexpr double kGrowth = 1.01;
  const double sign = right == Right::kCall ? 1 : -1;
  const auto side = [&](double depth) { return is_exercised(std::exp(sign * depth)) ? 1.0 : -1.0; };
  std::vector<double> ends;
  if (side(kDepths.low) > 0) ends.push_back(0);
  for (double depth = kDepths.low; depth < kDepths.high;) {
    const double next = depth * kGrowth + kFirstStep;
    if ((side(next) > 0) != (ends.size() % 2 == 1)) {
      ends.push_back(boost::math::tools::bisect(side, depth, next,
                                                boost::math::tools::eps_tolerance<double>(40))
                         .second);
    }
    depth = next;
  }
  if (ends.size() % 2 == 1) ends.push_back(kInfinity);
  for (double& end : ends) end = std::exp(sign * end);
  std::ranges::sort(ends);
  std::vector<Interval> region;
  for (size_t end = 0; end < ends.size(); end += 2) region.push_back({ends[end], ends[end + 1]});
  return region;
}

}  // namespace kerneltd
