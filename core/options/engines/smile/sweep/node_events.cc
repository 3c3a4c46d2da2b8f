#include "core/options/engines/smile/sweep/node_events.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "core/kernels/spectral/positive_part.h"

namespace kerneltd {
namespace {

// A dividend's shift interpolates on this many nodes.
constexpr size_t kStencil = 8;

void Exercise(const SmileNodes& nodes, PriceLine payoff, double weight, PriceLine most_premium,
              std::span<const double> blurs, SmileValue& value, std::span<double> gains) {
  const std::span<const double> spots = nodes.spots();
  AddExerciseGain(spots, nodes.prices().count(), payoff, weight, most_premium, blurs, value.rows,
                  gains);
  const size_t middle_row = spots.size() / nodes.prices().count() / 2 * nodes.prices().count();
  for (const auto& [line, spot] :
       {std::pair(&value.left, spots[middle_row]),
        std::pair(&value.right, spots[middle_row + nodes.prices().count() - 1])}) {
    const PriceLine gain = payoff - *line;
    if (AtSpot(gain, spot) <= 0) continue;
    const PriceLine premium = {(weight - 1) * gain.constant, (weight - 1) * gain.slope};
    const bool is_capped = AtSpot(premium, spot) > std::max(AtSpot(most_premium, spot), 0.0);
    *line = payoff + (is_capped ? most_premium : premium);
  }
}

// The barycentric weights of the stencil that starts at each node.
std::vector<std::array<double, kStencil>> StencilWeights(std::span<const double> places) {
  std::vector<std::array<double, kStencil>> weights(places.size() - kStencil + 1);
  for (size_t first = 0; first < weights.size(); ++first) {
    for (size_t own = 0; own < kStencil; ++own) {
      double product = 1;
      for (size_t other = 0; other < kStencil; ++other) {
        product *= other == own ? 1 : places[first + own] - places[first + other];
      }
      weights[first][own] = 1 / product;
    }
  }
  return weights;
}

// The value at each spot becomes that at the spot less `cash`, with the left line running on past
// zero.
void ShiftSpots(const SmileNodes& nodes, double cash, SmileValue& value, std::span<double> sums) {
  const std::span<const double> places = nodes.prices().log_spots();
  const std::vector<std::array<double, kStencil>> weights = StencilWeights(places);
  const PriceLine trend = nodes.TrendOf(value);
  for (size_t row = 0; row < value.rows.size(); row += places.size()) {
    const std::span<const double> spots = nodes.spots().subspan(row, places.size());
    double* values = &value.rows[row];
    for (size_t node = 0; node < spots.size(); ++node)
      sums[node] = values[node] - AtSpot(trend, spots[node]);
    size_t above = 0;
    for (size_t node = 0; node < spots.size(); ++node) {
      const double spot = spots[node] - cash;
      if (spot <= spots[0]) {
        values[node] = AtSpot(value.left, spot);
        continue;
      }
      while (spots[above] < spot) ++above;
      const size_t first = std::min(above - std::min(above, kStencil / 2), weights.size() - 1);
      const double place = places[node] + std::log(spot / spots[node]);
      double sum = 0;
      double total = 0;
      for (size_t k = 0; k < kStencil; ++k) {
        // The nudge keeps it finite at a node.
        const double weight = weights[first][k] / (place - places[first + k] + 1e-100);
        sum += weight * sums[first + k];
        total += weight;
      }
      values[node] = AtSpot(trend, spot) + sum / total;
    }
  }
  for (PriceLine* line : {&value.left, &value.right}) line->constant -= line->slope * cash;
}

// A dividend cannot take the spot below zero, so below `cash` the value is flat.
void StopAtZero(const SmileNodes& nodes, double cash, SmileValue& value,
                std::span<double> shortfalls) {
  const std::span<const double> spots = nodes.spots();
  // The left line is shared, so every row must reach below the dividend.
  if (cash <= std::max(spots[0], spots[spots.size() - nodes.prices().count()])) return;
  for (size_t node = 0; node < spots.size(); ++node) shortfalls[node] = cash - spots[node];
  AddPositivePart(shortfalls, nodes.prices().count(), value.left.slope, value.rows);
  value.left = {AtSpot(value.left, cash), 0};
}

}  // namespace

// The shift comes first, while there is no kink to interpolate over.
void ApplyEvent(const SmileNodes& nodes, Right right, const SmileEvent& event,
                std::span<const double> blurs, SmileValue& value, std::span<double> scratch) {
  const double sign = right == Right::kCall ? 1 : -1;
  const double cash = event.drop.cash;
  if (cash > 0) ShiftSpots(nodes, cash, value, scratch);
  if (event.exercise_weight > 0)
    Exercise(nodes, {-sign * (1 + cash), sign}, event.exercise_weight, event.most_premium, blurs,
             value, scratch);
  if (cash > 0) StopAtZero(nodes, cash, value, scratch);
  // A proportional dividend is part of the expectation, so these spots have already paid it.
  if (event.exercises_before_drop)
    Exercise(nodes, {-sign, sign / event.drop.kept}, 1, {}, {}, value, scratch);
}

}  // namespace kerneltd
