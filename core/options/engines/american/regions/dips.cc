#include "core/options/engines/american/regions/dips.h"

#include <algorithm>
#include <array>
#include <boost/math/tools/toms748_solve.hpp>
#include <cmath>
#include <cstdint>

#include "core/linalg/column_math.h"

namespace kerneltd {
namespace {

constexpr int kScanPoints = 3 * kGapBlock;
// Each narrows the bracket 4.5 times, and a parabola then finds the depth to about 1e-10.
constexpr int kZooms = 3;
// A dip's depth is smooth in the root of time, so few times show whether it ever goes below zero.
constexpr int kScanTimes = 4;
// A minimum no deeper than this beside its neighbours is rounding on a level line.
constexpr double kRounding = 1e-13;

}  // namespace

std::optional<Dip> FindDip(const GapSum& sum, const Diffusion& diffusion, double years,
                           Interval range) {
  // Evenly in the root of the price, which reaches toward zero and stays fine near the strike.
  std::array<double, kScanPoints> points, values;
  const Interval roots = {std::exp(range.low / 2), std::exp(range.high / 2)};
  for (int point = 0; point < kScanPoints; ++point) {
    const double root = roots.low + roots.width() * (point + 0.01) / (kScanPoints - 0.99);
    points[point] = root * root;
  }
  LogEach(points, points);
  HeldTimeValues(sum, diffusion, years, points, values);
  int lowest = 0;
  for (int point = 1; point + 1 < kScanPoints; ++point) {
    const bool is_minimum =
        values[point] < values[point - 1] - kRounding && values[point] <= values[point + 1];
    if (is_minimum && (lowest == 0 || values[point] < values[lowest])) lowest = point;
  }
  if (lowest == 0) return std::nullopt;

  Interval bracket = {points[lowest - 1], points[lowest + 1]};
  for (int zoom = 0; zoom < kZooms; ++zoom) {
    const double step = bracket.width() / (kGapBlock + 1);
    for (int point = 0; point < kGapBlock; ++point)
      points[point] = bracket.low + step * (point + 1);
    HeldTimeValues(sum, diffusion, years, std::span(points).first(kGapBlock),
                   std::span(values).first(kGapBlock));
    lowest = static_cast<int>(std::min_element(&values[0], &values[kGapBlock]) - &values[0]);
    bracket = {points[lowest] - step, points[lowest] + step};
  }
  Dip dip = {points[lowest], values[lowest]};
  if (lowest == 0 || lowest + 1 == kGapBlock) return dip;
  const double rise = (values[lowest + 1] - values[lowest - 1]) / 2;
  const double bend = values[lowest + 1] + values[lowest - 1] - 2 * values[lowest];
  if (!(bend > 0)) return dip;
  return Dip{dip.log_price - rise / bend * bracket.width() / 2,
             dip.time_value - rise * rise / bend / 2};
}

double YearsToDip(const GapSum& sum, const Diffusion& diffusion, double years, Interval range,
                  double depth) {
  // Zero on a range of depths, which ends the search.
  const auto excess = [&](double time) {
    const std::optional<Dip> dip = FindDip(sum, diffusion, time, range);
    const double above = dip ? dip->time_value + 1.5 * depth : 1;
    return std::abs(above) < depth / 2 ? 0 : above;
  };
  double early = 0;
  double early_excess = excess(0);
  if (early_excess <= 0) return 0;
  for (int scan = 1; scan <= kScanTimes; ++scan) {
    const double late = years * scan * scan / (kScanTimes * kScanTimes);
    const double late_excess = excess(late);
    if (late_excess <= 0) {
      // The bracket's late end is past the birth, however soon the search ends.
      std::uintmax_t most_steps = 60;
      return boost::math::tools::toms748_solve(excess, early, late, early_excess, late_excess,
                                               boost::math::tools::eps_tolerance<double>(30),
                                               most_steps)
          .second;
    }
    early = late;
    early_excess = late_excess;
  }
  return kInfinity;
}

}  // namespace kerneltd
