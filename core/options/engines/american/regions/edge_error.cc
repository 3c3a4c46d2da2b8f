#include "core/options/engines/american/regions/edge_error.h"

#include <algorithm>
#include <cmath>

#include "core/linalg/column_math.h"

namespace kerneltd {
namespace {

// tests/core/options/american holds the estimate against much finer solves.

// The most that the chance can be of first meeting an edge within a short time, over that time's
// share of the wait for it.
constexpr double kMeetingDensity = 0.4;
// A sound polynomial misses in turn above and below, which cancels but for about this share.
constexpr double kUncancelled = 0.1;
// The kernels' own quadrature errs by up to this many times as much beside the edge as on it.
constexpr double kErrorBesideEdge = 4;

// `approach` is how many deviations the edge gains on a path from beside its end, by each check.
double ErrorAlong(const EdgeQuadratureNode& checks, const GapBlock::Column& residuals,
                  const GapBlock::Column& approach) {
  GapBlock::Column chances;
  NormalCdfEach(approach, chances);
  const auto effect = [&](int check) {
    const double share = checks.weights[check] / (checks.gaps[check] + checks.weights[check]);
    return residuals[check] * kMeetingDensity * share * std::min(2 * chances[check], 1.0);
  };
  double error = 0;
  for (int check = 0; check < kGapBlock; check += 2) {
    error += std::abs(effect(check) + effect(check + 1)) +
             kUncancelled * std::abs(effect(check) - effect(check + 1));
  }
  return error;
}

// The kernels follow yet another rule, and should still give zero on the edge. The time value is
// also zero deep within the region, but an edge that has strayed there leaves it negative further
// out.
double ErrorAtEnd(const GapSum& sum, const EdgePanel& panel, int edge, double deviation) {
  const double side = panel.edges[edge].side;
  const auto time_value = [&](double distance) {
    const double log_price = panel.Last(edge) + side * distance;
    const double price = std::exp(log_price);
    const Jet put = PutValueAt(sum, log_price, price);
    return Jet{put.value - (1 - price), side * (put.slope + price)};
  };
  // Half the way to the next edge, or to the strike.
  const int facing = edge + static_cast<int>(side);
  double room = facing < 0 ? 10 : -panel.Last(edge) / 2;
  if (facing >= 0 && facing < panel.edge_count)
    room = side * (panel.Last(facing) - panel.Last(edge)) / 2;
  const double near = std::clamp(room, 0.0, 0.3 * deviation);
  const Jet on_edge = time_value(0);
  const Jet beside = time_value(near);
  double error = kErrorBesideEdge * std::abs(on_edge.value) - std::min(beside.value, 0.0);
  if (room > 20 * near) error -= std::min(time_value(room).value, 0.0);
  // A fast edge bends the time value only within a thin layer, which the checks along it may miss.
  // There a wrong speed shows as a slope on the edge.
  const double bend =
      2 * std::abs(panel.diffusion.Carry(std::exp(panel.Last(edge)))) / panel.diffusion.variance;
  if (const double layer = std::abs(beside.slope) / bend; layer < near) {
    error += std::abs(on_edge.slope) * layer * (1 - layer / near) * (1 - layer / near);
  }
  return error;
}

// An edge that travels far may leap over prices at which holding on is still better, and nothing on
// the edge would show it.
double ErrorBehind(const GapSum& before, const EdgePanel& panel, int edge, double deviation) {
  const double first = panel.edges[edge].log_prices[0];
  const double travel = panel.Last(edge) - first;
  if (!(panel.edges[edge].side * travel > 8 * deviation)) return 0;
  GapBlock::Column points, held;
  for (int point = 0; point < kGapBlock; ++point) {
    const double back = (point + 0.5) / kGapBlock;
    points[point] = panel.Last(edge) - travel * back * back;
  }
  HeldTimeValues(before, panel.diffusion, panel.years, points, held);
  return std::max(std::ranges::max(held), 0.0);
}

}  // namespace

double EdgeError(const GapSum& before, const GapSum& after, const EdgePanel& panel, int edge,
                 Interval exercisable, double variance_ahead) {
  const Diffusion& diffusion = panel.diffusion;
  const EdgeQuadratureNode& checks = panel.rules->at_checks;
  const double deviation = std::sqrt(diffusion.variance * panel.years);
  const double last = panel.Last(edge);
  const auto [log_prices, residuals] = MeasureEdge(before, panel, edge);
  GapBlock::Column approach;
  for (int check = 0; check < kGapBlock; ++check) {
    const double drifted = last + diffusion.drift() * panel.years * checks.gaps[check];
    approach[check] = panel.edges[edge].side * (log_prices[check] - drifted) *
                      checks.sharpness[check] / deviation;
  }
  double error = ErrorAlong(checks, residuals, approach) +
                 ErrorAtEnd(after, panel, edge, deviation) +
                 ErrorBehind(before, panel, edge, deviation);

  // An edge that sweeps over the paths faster than they spread leaves a ripple between its kernels.
  const double price = std::exp(last);
  const double carry = std::abs(diffusion.Carry(price));
  if (const double sweep = *std::ranges::max_element(approach); sweep > 1) {
    const double spacing = panel.kernel_rule().spacing;
    const double stride = sweep * deviation * spacing;
    const double height =
        (carry + std::abs(diffusion.yield) * price * stride / 6) * panel.years * spacing;
    error += height * std::exp(-10 * (deviation * deviation + variance_ahead) / (stride * stride));
  }
  // Edges that have crossed, or left the prices at which exercise can pay, are wrong in any case.
  const double astray = std::max({edge > 0 ? panel.Last(edge - 1) - last : 0,
                                  last - exercisable.high, exercisable.low - last});
  return error + carry * panel.years * std::clamp(astray / deviation, 0.0, 1.0);
}

}  // namespace kerneltd
