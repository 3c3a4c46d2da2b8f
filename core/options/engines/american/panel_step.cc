#include "core/options/engines/american/panel_step.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "core/kernels/column_math.h"

double Tune(const char* name, double value) { const char* text = getenv(name); return text ? atof(text) : value; }
extern int g_rounds, g_trace;
namespace kerneltd {
namespace {

// Below this log price an edge is as good as at zero.
constexpr double kLowestEdge = -30;
// As shares of the tolerance: a time value that may be noise, and what Newton's method may leave.
const double kSlack = Tune("SLACK", 0.03);
const double kNewtonShare = Tune("NEWTON", 0.03);
// An edge that travels farther than this in the log price, from or toward zero, is smoother in the
// price.
constexpr double kLongTravel = 2;
// Two edges closer than this many deviations over the panel act on each other.
constexpr double kNarrow = 4;
const double kEnd = Tune("END", 4);
const double Tune2 = Tune("TRAVEL", 8);
constexpr int kRoundsInGuess = 4;
const double kHit = Tune("HIT", 0.4);
const double kUncancelled = Tune("UNC", 0.1);

}  // namespace

PanelStep::PanelStep(const TimeValue& value, const PanelGoal& goal)
    : goal_(goal),
      panel_{&EdgeRules::For(kGapBlock), goal.diffusion, goal.years,
             static_cast<int>(value.edges.size())} {
  static const double kCoarseError = Tune("COARSE", 2e-5), kCoarseNewton = Tune("CN", 3), kBirth = Tune("BIRTH", 30);
  for (int edge = 0; edge < panel_.edge_count; ++edge) Guess(value, edge);
  guesses_ = panel_.edges;
  AddWork(value, kRoundsInGuess);
  const double variance = goal.diffusion.variance * goal.years;
  exposure_ = std::sqrt(variance / (variance + goal.variance_ahead));
  const double tolerance = goal.tolerance / exposure_;
  const double carry = std::max(std::abs(goal.diffusion.rate), std::abs(goal.diffusion.yield));
  const double roughness = std::isfinite(value.edges[0].log_price) && panel_.edge_count == 1 ? 1 : kBirth;
  if (kCoarseError * roughness * carry * goal.years < tolerance) {
    Solve(value, kNewtonShare * tolerance);
    Measure(value);
    if (error_ <= goal.tolerance) return;
  } else {
    Solve(value, kCoarseNewton * tolerance);
  }
  panel_ = Refined(panel_);
  Solve(value, kNewtonShare * tolerance);
  Measure(value);
}

void PanelStep::AddWork(const TimeValue& value, int rounds) {
  const int unknowns = panel_.edge_count * panel_.rules->node_count;
  work_ += rounds * (static_cast<double>(value.sum.blocks.size()) + unknowns / double{kGapBlock}) * unknowns;
}

void PanelStep::Solve(const TimeValue& value, double tolerance) {
  const int rounds = SolveEdges(value.sum, tolerance, panel_);
  g_rounds += rounds * (panel_.rules->node_count == 8 ? 1 : 100);
  AddWork(value, rounds);
}

void PanelStep::Measure(const TimeValue& value) {
  Cross(value);
  AddWork(value, 1);
  error_ = 0;
  for (int edge = 0; edge < panel_.edge_count; ++edge) {
    const double spot = goal_.right == Right::kPut ? 1 : std::min(std::exp(-Last(edge)), kHighestMeasuredSpot);
    error_ += exposure_ * spot * (ErrorAt(value, edge) + ErrorAtEnd(edge));
    if (g_trace) printf("  panel L=%.3g n=%d E=%d along %.1e end %.1e err %.2g kernels %zu edge %.4f\n", goal_.years, panel_.rules->node_count, panel_.edge_count, ErrorAt(value, edge), ErrorAtEnd(edge), error_, value.sum.blocks.size() * 8, Last(edge));
  }
  if (std::isnan(error_)) error_ = kInfinity;
  end_.edge_error = std::max(value.edge_error, error_);
}

void PanelStep::Guess(const TimeValue& value, int edge) {
  EdgeCurve& curve = panel_.edges[edge];
  curve.side = value.Side(edge);
  const auto [start, earlier_years, slope] = value.edges[edge];
  const double deviation = std::sqrt(goal_.diffusion.variance * goal_.years);
  const auto start_of = [&](int other) { return value.edges[other].log_price; };
  // The other edge of the same part of the region.
  const int partner = edge - static_cast<int>(curve.side);
  const bool bounds_band = partner >= 0;
  if (bounds_band && earlier_years > 0 && std::abs(start - start_of(partner)) < kNarrow * deviation) {
    for (int node = 0; node < panel_.rules->node_count; ++node) {
      const double z = panel_.rules->nodes[node];
      curve.log_prices[node] =
          start + slope * (std::sqrt(1 + goal_.years * z * z / earlier_years) - 1);
    }
    return;
  }

  Interval bounds = {std::max(goal_.exercisable.low, kLowestEdge), goal_.exercisable.high};
  if (bounds_band) (curve.side > 0 ? bounds.low : bounds.high) = (start + start_of(partner)) / 2;
  if (curve.side > 0 && edge + 1 < panel_.edge_count) {
    bounds.high = std::max(start, kLowestEdge) / 2 + start_of(edge + 1) / 2;
    bounds.high = std::max(bounds.high, start_of(edge + 1) - 1);
  }
  if (curve.side < 0 && edge > 0) bounds.low = std::min(Last(edge - 1) + deviation, start);
  const double bend = std::min(value.bend - std::sqrt(value.smoothness), bounds.high);
  GuessEdge(value.sum,
            {.start = start,
             .hint = std::isfinite(start) ? start : bend,
             .bounds = bounds,
             .bounds_band = bounds_band,
             .smoothness = value.smoothness,
             .slack = kSlack * goal_.tolerance},
            edge, panel_);
  const double travel = curve.side * (Last(edge) - curve.log_prices[0]);
  curve.is_in_price = travel > std::min(kLongTravel, Tune2 * deviation);
}

// Outside the region the sum solves the pricing equation exactly, so a price errs by the mean of what
// the sum is where a path first meets an edge, and should be zero.
double PanelStep::ErrorAt(const TimeValue& value, int edge) const {
  const Diffusion& diffusion = goal_.diffusion;
  const EdgeQuadratureNode& checks = panel_.rules->at_checks;
  const auto [log_prices, residuals] = MeasureEdge(value.sum, panel_, edge);
  const double side = panel_.edges[edge].side;
  const double per_deviation = 1 / std::sqrt(diffusion.variance * goal_.years);
  // How many deviations the edge gains on a path from beside its end, by the time of each check.
  GapBlock::Column approach, chances;
  for (int check = 0; check < kGapBlock; ++check) {
    const double drifted = Last(edge) + diffusion.drift() * goal_.years * checks.gaps[check];
    approach[check] = side * (log_prices[check] - drifted) * checks.sharpness[check] * per_deviation;
  }
  NormalCdfEach(approach, chances);
  const auto effect = [&](int check) {
    const double share = kHit * checks.weights[check] / (checks.gaps[check] + checks.weights[check]);
    return residuals[check] * share * std::min(2 * chances[check], 1.0);
  };
  // A sound polynomial misses in turn above and below, which mostly cancels.
  double error = 0;
  for (int check = 0; check < kGapBlock; check += 2) {
    error += std::abs(effect(check) + effect(check + 1)) +
             kUncancelled * std::abs(effect(check) - effect(check + 1));
  }

  // An edge that sweeps over the paths faster than they spread leaves a ripple between its kernels.
  const double price = std::exp(Last(edge));
  const double carry = std::abs(diffusion.Carry(price));
  const double sweep = *std::ranges::max_element(approach);
  if (sweep > 1) {
    const double spacing = 0.15 * kMostEdgeNodes / panel_.rules->node_count;
    const double spread = 1 + goal_.variance_ahead * per_deviation * per_deviation;
    const double step = carry + std::abs(diffusion.yield) * price * sweep / per_deviation * spacing / 6;
    error += step * goal_.years * spacing * std::exp(-10 * spread / (sweep * spacing * sweep * spacing));
  }
  // Edges that have crossed, or left the prices at which exercise can pay, are wrong whatever W is.
  const double overlap = edge > 0 ? Last(edge - 1) - Last(edge) : 0;
  const double excess = std::max(Last(edge) - goal_.exercisable.high, goal_.exercisable.low - Last(edge));
  error += carry * goal_.years * std::clamp(std::max(overlap, excess) * per_deviation, 0.0, 1.0);
  return error;
}

// The stored kernels follow yet another rule, and should still give zero on the edge. W is also zero
// deep within the region, but an edge that has strayed there leaves it negative further out.
double PanelStep::ErrorAtEnd(int edge) const {
  const auto time_value = [&](double log_price) {
    const double price = std::exp(log_price);
    return PutValueAt(end_.sum, log_price, price).value - (1 - price);
  };
  const double side = panel_.edges[edge].side;
  const int facing = edge + static_cast<int>(side);
  const double bound = facing < 0 ? kLowestEdge : facing < panel_.edge_count ? Last(facing) : 0;
  const double room = std::max(side * (bound - Last(edge)), 0.0) / 2;
  const double near = std::min(0.3 * std::sqrt(goal_.diffusion.variance * goal_.years), room);
  double lowest = std::min(time_value(Last(edge) + side * near), 0.0);
  if (room > 20 * near) lowest = std::min(lowest, time_value(Last(edge) + side * room));
  return kEnd * std::abs(time_value(Last(edge))) - lowest;
}

double PanelStep::SmoothShare() const {
  static const Interval kShares = {1e-3, Tune("HI", 0.8)};
  static const double kNear = Tune("NEAR", 30), kNearShare = Tune("NSHARE", 0.25);
  const auto& nodes = EdgeRules::For(kGapBlock).nodes;
  // How far each node is from the chord between its neighbours. Early ones matter less.
  std::array<double, kMostEdgeNodes> roughness = {};
  for (int edge = 0; edge < panel_.edge_count; ++edge) {
    std::array<double, kMostEdgeNodes> values = guesses_[edge].log_prices;
    if (guesses_[edge].is_in_price) ExpEach(values, values);
    for (int node = 1; node + 1 < kGapBlock; ++node) {
      const double across = (nodes[node] - nodes[node - 1]) / (nodes[node + 1] - nodes[node - 1]);
      roughness[node] += nodes[node] * std::abs(values[node] - std::lerp(values[node - 1], values[node + 1], across));
    }
  }
  const double most = *std::ranges::max_element(roughness);
  const auto first = std::ranges::find_if(roughness, [&](double rough) { return rough > most / 2; });
  static const double kRough = Tune("ROUGH", 0.05);
  if (first == roughness.end() || (error_ < kNear * goal_.tolerance && most < kRough * std::sqrt(goal_.diffusion.variance * goal_.years))) return kNearShare;
  const double z = nodes[first - roughness.begin()];
  return std::clamp(z * z, kShares.low, kShares.high);
}

void PanelStep::Cross(const TimeValue& value) {
  end_.sum.blocks.reserve(value.sum.blocks.size() + panel_.edge_count * panel_.rules->kernels.size());
  end_ = value;
  CrossPanel(panel_, end_.sum);
  end_.bend -= goal_.diffusion.drift() * goal_.years;
  end_.smoothness += goal_.diffusion.variance * goal_.years;
  for (int edge = 0; edge < panel_.edge_count; ++edge) {
    const EdgeCurve& curve = panel_.edges[edge];
    double slope = 0;
    for (int node = 0; node < panel_.rules->node_count; ++node) {
      const double rise = curve.log_prices[node] - Last(edge);
      slope += panel_.rules->end_slopes[node] * (curve.is_in_price ? std::expm1(rise) : rise);
    }
    end_.edges[edge] = {std::clamp(Last(edge), goal_.exercisable.low, goal_.exercisable.high),
                         goal_.years, slope};
  }
}

}  // namespace kerneltd
