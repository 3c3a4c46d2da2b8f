#include "core/options/engines/american/regions/ruin.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "core/support/normal.h"

namespace kerneltd {
namespace {

// An American edge lies within this many deviations below the Bermudan one of the same period.
constexpr double kEdgeMargin = 1;

// A log price just below the edge, `years` earlier. Minus infinity if that is not near the bend.
double BelowEdge(const TimeValue& value, const Diffusion& mean, double years) {
  const double deviation = std::sqrt(mean.variance * years);
  GapBlock::Column points, time_values;
  for (int point = 0; point < kGapBlock; ++point) {
    points[point] = value.bend - mean.drift() * years - deviation * (point - 2);
  }
  HeldTimeValues(value.sum, mean, years, points, time_values);
  const auto first = std::ranges::find_if(time_values, [](double held) { return held < 0; });
  if (first == time_values.end()) return -kInfinity;
  // The carry is zero at the second.
  const double highest = mean.yield > mean.rate ? std::log(mean.rate / mean.yield) - deviation : 0;
  return std::min(points[first - time_values.begin()], highest) - kEdgeMargin * deviation;
}

// Each option far below `log_price` becomes its line, lowest strike first. Returns the error there.
double Straighten(double log_price, double deviation, double tolerance, GapSum& sum) {
  double left_out = 0;
  while (!sum.blocks.empty()) {
    GapBlock& block = sum.blocks.back();
    const int k = block.count - 1;
    const double distance = (log_price - block.centres[k]) / deviation;
    const double size = std::abs(block.cash[k]) * std::min(deviation, 1.0) * NormalCdf(-distance);
    if (distance < 3 || left_out + size > tolerance) break;
    left_out += size;
    sum.line = sum.line + PriceLine{block.cash[k], block.asset[k]};
    block.cash[k] = block.asset[k] = block.asset_at_centre[k] = 0;
    if (--block.count == 0) sum.blocks.pop_back();
  }
  return left_out;
}

// With a negative yield, a band may be exercised while lower prices are held.
bool IsAllExercisedBelow(double log_price, const GapSum& sum, const Diffusion& mean, double years) {
  std::array<double, 4 * kGapBlock> points, time_values;
  for (size_t point = 0; point < points.size(); ++point) points[point] = log_price - 0.3 * point;
  HeldTimeValues(sum, mean, years, points, time_values);
  return std::ranges::max(time_values) < 0;
}

}  // namespace

void ForgetRuinOutOfReach(std::span<const Stretch> stretches, double tolerance, TimeValue& value) {
  LognormalStep total;
  double years = 0;
  for (auto stretch = stretches.rbegin(); stretch != stretches.rend(); ++stretch) {
    if (years > 0 && !stretch->drop.is_none()) return;
    const auto [interest, payout, variance] = stretch->rates;
    years += stretch->years();
    total = {total.interest + interest * stretch->years(), total.payout + payout * stretch->years(),
             total.variance + variance * stretch->years()};
    if (!stretch->is_exercisable || interest <= 0) continue;
    const Diffusion mean = {total.interest / years, total.payout / years, total.variance / years};
    const double exercised = mean.rate > 0 ? BelowEdge(value, mean, years) : -kInfinity;
    if (exercised == -kInfinity) continue;
    GapSum straight = value.sum;
    const double error = Straighten(exercised + std::min(total.drift(), 0.0),
                                    std::sqrt(total.variance), tolerance, straight);
    if (HeldLine(straight.line, mean, years).constant >= 0 ||
        !IsAllExercisedBelow(exercised, value.sum, mean, years)) {
      continue;
    }
    value.sum = std::move(straight);
    value.strip_error = std::hypot(value.strip_error, error);
    return;
  }
}

}  // namespace kerneltd
