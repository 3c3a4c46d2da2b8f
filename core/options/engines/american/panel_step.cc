#include "core/options/engines/american/panel_step.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/linalg/column_math.h"
#include "core/options/engines/american/regions/edge_error.h"

namespace kerneltd {
namespace {

// Below this log price an edge is as good as at zero.
constexpr double kLowestEdge = -30;
// As shares of the tolerance: a time value that may be noise, what Newton's method may leave, and
// what it may leave of a start for more nodes.
constexpr double kSlackShare = 0.03;
constexpr double kNewtonShare = 0.15;
constexpr double kStartShare = 10;
// Few nodes err by about this share of the carry over the panel, and by more if an edge is born.
constexpr double kCoarseError = 1.5e-5;
constexpr double kCoarseErrorAtBirth = 6e-4;
// An edge that travels farther than this toward the held side, in the log price or in deviations,
// is following a straight part of the time value. It is then smoother in the price.
constexpr double kLongTravel = 2;
constexpr double kLongTravelDeviations = 8;
// Two edges closer than this many deviations over the panel act on each other.
constexpr double kNarrow = 4;
// Whoever allows a larger error would rather save the time that a close gamma takes.
constexpr double kToleranceForGamma = 3e-7;
constexpr int kRoundsInGuess = 4;

}  // namespace

PanelStep::PanelStep(const TimeValue& value, const PanelGoal& goal)
    : goal_(goal),
      panel_{&EdgeRules::For(kGapBlock), goal.diffusion, goal.years,
             goal.variance_ahead == 0 && goal.tolerance < kToleranceForGamma,
             static_cast<int>(value.edges.size())},
      deviation_(std::sqrt(goal.diffusion.variance * goal.years)),
      exposure_(deviation_ / std::sqrt(deviation_ * deviation_ + goal.variance_ahead)) {
  for (int edge = 0; edge < panel_.edge_count; ++edge) Guess(value, edge);
  guesses_ = panel_.edges;
  AddWork(value, kRoundsInGuess);

  const double tolerance = goal.tolerance / exposure_;
  const double carry = std::max(std::abs(goal.diffusion.rate), std::abs(goal.diffusion.yield));
  const bool goes_on = panel_.edge_count == 1 && std::isfinite(value.edges[0].log_price);
  const bool few_may_do =
      (goes_on ? kCoarseError : kCoarseErrorAtBirth) * carry * goal.years < tolerance;
  AddWork(value,
          SolveEdges(value.sum, (few_may_do ? kNewtonShare : kStartShare) * tolerance, panel_));
  if (few_may_do) {
    Finish(value);
    if (error_ <= goal.tolerance) return;
  }
  panel_ = Refined(panel_);
  AddWork(value, SolveEdges(value.sum, kNewtonShare * tolerance, panel_));
  Finish(value);
}

void PanelStep::AddWork(const TimeValue& value, int rounds) {
  const int unknowns = panel_.edge_count * panel_.rules->node_count;
  work_ += rounds * (static_cast<double>(value.sum.blocks.size()) + unknowns / double{kGapBlock}) *
           unknowns;
}

void PanelStep::Guess(const TimeValue& value, int edge) {
  EdgeCurve& curve = panel_.edges[edge];
  curve.side = value.Side(edge);
  const auto [start, earlier_years, slope] = value.edges[edge];
  const auto start_of = [&](int other) { return value.edges[other].log_price; };
  // The other edge of the same part of the region.
  const int partner = edge - static_cast<int>(curve.side);
  const bool bounds_band = partner >= 0;
  // A narrow band goes on as it went.
  if (bounds_band && earlier_years > 0 &&
      std::abs(start - start_of(partner)) < kNarrow * deviation_) {
    for (int node = 0; node < panel_.rules->node_count; ++node) {
      const double z = panel_.rules->nodes[node];
      curve.log_prices[node] =
          start + slope * (std::sqrt(1 + goal_.years * z * z / earlier_years) - 1);
    }
    return;
  }

  Interval bounds = {std::max(goal_.exercisable.low, kLowestEdge), goal_.exercisable.high};
  if (bounds_band) (curve.side > 0 ? bounds.low : bounds.high) = (start + start_of(partner)) / 2;
  // Between two parts of the region, each edge stays on its own side.
  if (curve.side > 0 && edge + 1 < panel_.edge_count) {
    bounds.high = std::max((start + start_of(edge + 1)) / 2, start_of(edge + 1) - 1);
  }
  if (curve.side < 0 && edge > 0) bounds.low = std::min(panel_.Last(edge - 1) + deviation_, start);
  // An edge born at zero goes to where the line falls to zero, or else to the bend.
  double newborn = std::min(value.bend - std::sqrt(value.smoothness), bounds.high);
  const double line_root = goal_.diffusion.rate * goal_.years / value.sum.line.slope;
  if (!std::isfinite(start) && line_root > 0) newborn = std::min(newborn, std::log(line_root));
  GuessEdge(value.sum,
            {.start = start,
             .hint = std::isfinite(start) ? start : newborn,
             .bounds = bounds,
             .bounds_band = bounds_band,
             .smoothness = value.smoothness,
             .slack = kSlackShare * goal_.tolerance},
            edge, panel_);
  const double travel = curve.side * (panel_.Last(edge) - curve.log_prices[0]);
  curve.is_in_price = travel > std::min(kLongTravel, kLongTravelDeviations * deviation_);
}

void PanelStep::Finish(const TimeValue& value) {
  const EdgeRules& rules = *panel_.rules;
  end_.sum.blocks.reserve(value.sum.blocks.size() +
                          panel_.edge_count * panel_.kernel_rule().blocks.size());
  end_ = value;
  CrossPanel(panel_, end_.sum);
  end_.smoothness += deviation_ * deviation_;
  end_.bend -= goal_.diffusion.drift() * goal_.years;
  end_.edge_layer = panel_.kernel_rule().layer * deviation_;
  error_ = 0;
  for (int edge = 0; edge < panel_.edge_count; ++edge) {
    const EdgeCurve& curve = panel_.edges[edge];
    const double last = panel_.Last(edge);
    double slope = 0;
    for (int node = 0; node < rules.node_count; ++node) {
      const double rise = curve.log_prices[node] - last;
      slope += rules.end_slopes[node] * (curve.is_in_price ? std::expm1(rise) : rise);
    }
    end_.edges[edge] = {std::clamp(last, goal_.exercisable.low, goal_.exercisable.high),
                        goal_.years, slope};
    const double spot =
        goal_.right == Right::kPut ? 1 : std::min(std::exp(-last), kHighestMeasuredSpot);
    error_ += exposure_ * spot *
              EdgeError(value.sum, end_.sum, panel_, edge, goal_.exercisable, goal_.variance_ahead);
  }
  if (std::isnan(error_)) error_ = kInfinity;
  end_.edge_error = std::max(value.edge_error, error_);
  AddWork(value, 1);
}

double PanelStep::SmoothShare() const {
  constexpr Interval kShares = {1e-3, 0.8};
  // Where no node stands out by this many deviations, the error falls about as the length does.
  constexpr double kSmoothDeviations = 0.05;
  constexpr Interval kSmoothShares = {0.25, 0.6};

  // How far each node is from the chord between its neighbours, in z or in time. Early ones matter
  // less.
  const auto& nodes = EdgeRules::For(kGapBlock).nodes;
  GapBlock::Column roughness = {};
  for (int edge = 0; edge < panel_.edge_count; ++edge) {
    GapBlock::Column values;
    std::copy_n(guesses_[edge].log_prices.begin(), kGapBlock, values.begin());
    if (guesses_[edge].is_in_price) ExpEach(values, values);
    for (int node = 1; node + 1 < kGapBlock; ++node) {
      const auto off_chord = [&](auto time) {
        const double across = (time(node) - time(node - 1)) / (time(node + 1) - time(node - 1));
        return std::abs(values[node] - std::lerp(values[node - 1], values[node + 1], across));
      };
      roughness[node] +=
          nodes[node] * std::min(off_chord([&](int at) { return nodes[at]; }),
                                 off_chord([&](int at) { return nodes[at] * nodes[at]; }));
    }
  }
  const double most = *std::ranges::max_element(roughness);
  const auto first =
      std::ranges::find_if(roughness, [&](double rough) { return rough > most / 2; });
  if (!(most > kSmoothDeviations * deviation_)) {
    return std::clamp(0.7 * goal_.tolerance / error_, kSmoothShares.low, kSmoothShares.high);
  }
  const double z = nodes[first - roughness.begin()];
  return std::clamp(z * z, kShares.low, kShares.high);
}

}  // namespace kerneltd
