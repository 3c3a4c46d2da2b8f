#include "core/options/engines/small_basket/probes.h"

#include <algorithm>
#include <cmath>

namespace kerneltd::small_basket {
namespace {

constexpr size_t kMostGaps = 6;
constexpr double kMostRowsInGap = 64;
// Rows that take sweeps of their own have about this many nodes for each gap. If that leaves them
// few, they all go near the kinks.
constexpr double kNodesInGap = 1e6;
constexpr double kLeastRowsInGap = 2;
constexpr int kFewRows = 8;
// As late in a gap as rows read a region's layers, where their kernels are narrowest.
constexpr double kShareOfGap = 0.35;
// The steps of a Kronecker sequence: one for each asset, and one for a move that they share.
constexpr std::array<double, kMostAssets + 1> kIrrationals = {
    0.8812714616, 0.7766393891, 0.6844301296, 0.6031687407, 0.5315553977};

// From -1 to 1.
double Draw(int index, int coordinate) {
  return 2 * std::fmod(0.5 + index * kIrrationals[coordinate], 1) - 1;
}

// Log prices at which the payoff's kinks meet.
Vector AtTheMoney(const Timeline& timeline) {
  const OptionProblem& problem = timeline.problem();
  Vector log_prices = {};
  if (problem.IsSpread()) return log_prices;
  const Basket basket = problem.contract.basket;
  const bool is_average = basket == Basket::kArithmetic || basket == Basket::kGeometric;
  for (int i = 0; i < timeline.assets(); ++i) {
    const Asset& asset = problem.market.assets[i];
    const double level =
        is_average ? problem.Level(problem.TodaysSpots()) : asset.weight * asset.spot;
    log_prices[i] = std::log(problem.contract.strike / level);
  }
  return log_prices;
}

}  // namespace

std::vector<RowsAtTime> ProbesOf(const Timeline& timeline, const Region& region,
                                 double nodes_per_row) {
  const auto rows = static_cast<int>(
      std::clamp(kNodesInGap / std::max(nodes_per_row, 1.0), kLeastRowsInGap, kMostRowsInGap));
  std::vector<RowsAtTime> batches = {{0, {Vector{}}}};
  std::vector<double> ends = timeline.problem().contract.exercise_times;
  if (ends[0] > kTimeTolerance) ends.insert(ends.begin(), 0);
  const size_t gaps = ends.size() - 1;
  const size_t chosen = std::min(gaps, kMostGaps);
  const Vector centre = AtTheMoney(timeline);
  int index = 0;
  for (size_t choice = 0; choice < chosen; ++choice) {
    // They crowd toward the expiry, whose kinks are the sharpest.
    const size_t gap =
        gaps - 1 - choice - (gaps - chosen) * choice * choice / ((kMostGaps - 1) * (kMostGaps - 1));
    RowsAtTime& probes = batches.emplace_back(std::lerp(ends[gap], ends[gap + 1], kShareOfGap));
    const Matrix step =
        timeline.CovarianceTo(timeline.NextExercise(timeline.After(probes.time)), probes.time);
    const Matrix noise = Cholesky(step, timeline.assets());
    const Matrix life = timeline.CovarianceTo(timeline.size() - 1, probes.time);
    for (int row = 0; row < rows; ++row, ++index) {
      Vector draws = {};
      for (int i = 0; i < timeline.assets(); ++i) draws[i] = Draw(index, i);
      // Exercise begins in the money, within a few deviations of the life that is left.
      const double depth = timeline.problem().contract.sign() * (0.75 + Draw(index, kMostAssets));
      Vector& log_prices = probes.log_prices.emplace_back();
      for (int i = 0; i < timeline.assets(); ++i) {
        const double anywhere = std::lerp(region.low[i], region.high[i], (1 + draws[i]) / 2);
        const double near_kinks = centre[i] + depth * std::sqrt(life[i][i]) + Dot(noise[i], draws);
        const bool is_near = row % 2 == 0 || rows < kFewRows;
        log_prices[i] = std::clamp(is_near ? near_kinks : anywhere, region.low[i], region.high[i]);
      }
    }
  }
  return batches;
}

}  // namespace kerneltd::small_basket
