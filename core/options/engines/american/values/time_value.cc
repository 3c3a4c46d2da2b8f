#include "core/options/engines/american/values/time_value.h"

namespace kerneltd {

absl::InlinedVector<Interval, 2> TimeValue::ExerciseRegion() const {
  absl::InlinedVector<Interval, 2> region;
  for (size_t edge = 0; edge < edges.size(); ++edge) {
    if (Side(edge) < 0) continue;
    region.push_back({edge == 0 ? -kInfinity : edges[edge - 1].log_price, edges[edge].log_price});
  }
  return region;
}

void TimeValue::SetExerciseRegion(std::span<const Interval> region) {
  is_exercised_at_zero = !region.empty() && region[0].low == -kInfinity;
  edges.clear();
  for (const auto [low, high] : region) {
    if (low > -kInfinity) edges.push_back({low});
    edges.push_back({high});
  }
}

void TimeValue::Hold(const Diffusion& diffusion, double years) {
  const PriceLine line = HeldLine(sum.line, diffusion, years);
  sum.Age(diffusion, years);
  sum.line = line;
  smoothness += diffusion.variance * years;
  bend -= diffusion.drift() * years;
}

}  // namespace kerneltd
