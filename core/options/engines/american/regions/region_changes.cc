#include "core/options/engines/american/regions/region_changes.h"

#include <algorithm>
#include <boost/math/tools/toms748_solve.hpp>
#include <cmath>
#include <cstdint>

#include "core/options/engines/american/regions/dips.h"

namespace kerneltd {
namespace {

// A coefficient of the line that is no larger is zero.
constexpr double kRounding = 1e-11;

// A band closes, or two parts of the region join, when two edges meet.
double UpdateClosings(const RegionChanges& changes, TimeValue& value) {
  // A panel covers this share of the time until they are expected to.
  constexpr double kShareOfLife = 0.8;
  double years = kInfinity;
  for (size_t upper = value.edges.size(); upper-- > 1;) {
    const Edge& low = value.edges[upper - 1];
    const Edge& high = value.edges[upper];
    if (low.panel_years == 0 || high.panel_years == 0) continue;
    const double width = std::max(high.log_price - low.log_price, 0.0);
    const double closing = (low.slope - high.slope) / (2 * high.panel_years);
    if (width > 0 && closing <= 0) continue;
    const double life = width > 0 ? width / closing : 0;
    const double time_within = std::min(life, width * std::sqrt(life / changes.diffusion.variance));
    const double worth = std::abs(changes.diffusion.Carry(std::exp(high.log_price))) * time_within;
    if (worth < changes.negligible) {
      value.edges.erase(&low, &high + 1);
      value.edge_error = std::max(value.edge_error, worth);
      return kInfinity;
    }
    years = std::min(years, kShareOfLife * life);
  }
  return years;
}

// Near a price of zero the time value is its line, which the carry wears down.
double UpdateZero(const RegionChanges& changes, TimeValue& value) {
  if (value.is_exercised_at_zero || changes.exercisable.low > -kInfinity) return kInfinity;
  const auto [rate, yield, variance] = changes.diffusion;
  const auto [constant, slope] = value.sum.line;
  double years = kInfinity;
  if (rate > 0) {
    // A band's lower edge can be followed only while it is still above zero.
    const double least = value.edges.empty() ? 0 : changes.negligible;
    years = constant > 2 * least + kRounding ? std::log1p(constant - least) / rate : 0;
  } else if (constant <= kRounding && slope < 1) {
    years = slope > kRounding ? std::log1p(-slope) / yield : 0;
  }
  if (years > kTimeTolerance) return years;
  value.is_exercised_at_zero = true;
  if (value.edges.empty() || slope > kRounding) {
    value.edges.insert(value.edges.begin(), {-kInfinity});
  } else {
    // A band has spread down to zero.
    value.edges.erase(value.edges.begin());
  }
  return kInfinity;
}

double UpdateBand(const RegionChanges& changes, double years, TimeValue& value) {
  if (value.edges.size() >= changes.band_edge_limit) return kInfinity;
  Interval range = changes.exercisable;
  if (!value.edges.empty()) range.low = std::max(range.low, value.edges[0].log_price);
  if (range.width() <= 0) return kInfinity;
  const double birth = YearsToDip(value.sum, changes.diffusion, years, range, changes.negligible);
  if (birth > 0) return std::max(birth, kTimeTolerance);
  const Dip dip = *FindDip(value.sum, changes.diffusion, 0, range);
  value.edges.insert(value.edges.end(), 2, {dip.log_price});
  value.edge_error = std::max(value.edge_error, -dip.time_value);
  return kInfinity;
}

// Where the last strip was straight, an edge runs quickly, and it slows where the strip bends. How
// soon, within `years`, a lone edge gets there.
double YearsToBend(const Diffusion& diffusion, double years, const TimeValue& value) {
  // The bend has spread by this many deviations.
  constexpr double kSpread = 2;
  // An edge that is there within this share of the panel is as good as born there.
  constexpr double kSoon = 2e-3;
  if (value.edges.size() != 1 || value.sum.line.slope < kRounding) return kInfinity;
  const auto place = [&](double time) {
    return value.bend - diffusion.drift() * time -
           kSpread * std::sqrt(value.smoothness + diffusion.variance * time);
  };
  const double nearly_there = place(0) - 0.3 * std::sqrt(value.smoothness) - 0.02;
  if (value.edges[0].log_price > nearly_there) return kInfinity;
  const auto held = [&](double time) {
    GapBlock::Column points, values;
    points.fill(place(time));
    HeldTimeValues(value.sum, diffusion, time, points, values);
    return values[0];
  };
  const double early = held(kSoon * years);
  const double late = early > 0 ? held(years) : 0;
  if (!(late < 0)) return kInfinity;
  // Any time would be right, and this one is only quickest.
  std::uintmax_t most_steps = 20;
  return boost::math::tools::toms748_solve(held, kSoon * years, years, early, late,
                                           boost::math::tools::eps_tolerance<double>(16),
                                           most_steps)
      .second;
}

}  // namespace

double RegionChanges::Update(double years, TimeValue& value) const {
  if (exercisable.width() <= 0) return years;
  years = std::min(years, UpdateClosings(*this, value));
  years = std::min(years, UpdateZero(*this, value));
  years = std::min(years, UpdateBand(*this, years, value));
  return std::min(years, YearsToBend(diffusion, years, value));
}

}  // namespace kerneltd
