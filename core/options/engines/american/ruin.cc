#include "core/options/engines/american/ruin.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/support/normal.h"

namespace kerneltd {
namespace {

// An American edge lies within this many deviations below the Bermudan one of the same period.
constexpr double kEdgeMargin = 1;

// A log price up to which the put is surely exercised, `years` earlier.
double SurelyExercised(const TimeValue& value, const Diffusion& mean, double years) {
  const double deviation = std::sqrt(mean.variance * years);
  if (HeldLine(value.sum.line, mean, years).constant >= 0) return -kInfinity;
  std::array<double, kGapBlock> points, time_values;
  for (int point = 0; point < kGapBlock; ++point)
    points[point] = value.bend - mean.drift() * years - deviation * (point - 2);
  HeldTimeValues(value.sum, mean, years, points, time_values);
  const auto first = std::ranges::find_if(time_values, [](double held) { return held < 0; });
  if (first == time_values.end()) return -kInfinity;
  return points[first - time_values.begin()] - kEdgeMargin * deviation;
}

// Each option far below `log_price` becomes its line, lowest strike first.
void Straighten(double log_price, double deviation, double tolerance, TimeValue& value) {
  GapSum& sum = value.sum;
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
  value.strip_error = std::hypot(value.strip_error, left_out);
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
    double exercised = SurelyExercised(value, mean, years);
    if (payout > interest)
      exercised = std::min(exercised, std::log(interest / payout) - 2 * std::sqrt(total.variance));
    if (exercised == -kInfinity) continue;
    return Straighten(exercised + std::min(total.drift(), 0.0), std::sqrt(total.variance),
                      tolerance, value);
  }
}

}  // namespace kerneltd
