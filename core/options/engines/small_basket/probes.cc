#include "core/options/engines/small_basket/probes.h"

#include <algorithm>
#include <cmath>

namespace kerneltd::small_basket {
namespace {

constexpr size_t kMostGaps = 6;
constexpr double kMostRows = 384;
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

// Log prices at which the payoff's kinks meet. An average has one kink, which is reached from
// `start` by moving its long or else its short legs together.
Vector AtTheMoney(const Timeline& timeline, Vector start) {
  const OptionProblem& problem = timeline.problem();
  const std::vector<Asset>& assets = problem.market.assets;
  const double strike = problem.contract.strike;
  std::vector<double> spots = problem.TodaysSpots();
  double longs = 0;
  double shorts = 0;
  double powers = 0;
  for (size_t i = 0; i < assets.size(); ++i) {
    spots[i] *= std::exp(start[i]);
    (assets[i].weight > 0 ? longs : shorts) += std::abs(assets[i].weight) * spots[i];
    powers += assets[i].weight;
  }
  const bool moves_longs = longs > 0 && strike + shorts > 0;
  for (size_t i = 0; i < assets.size(); ++i) {
    if (!timeline.is_average()) {
      start[i] = std::log(strike / (assets[i].weight * assets[i].spot));
    } else if (problem.contract.basket == Basket::kGeometric) {
      start[i] += std::log(strike / problem.Level(spots)) / powers;
    } else if (assets[i].weight > 0) {
      if (moves_longs) start[i] += std::log((strike + shorts) / longs);
    } else if (!moves_longs && longs > strike) {
      start[i] += std::log((longs - strike) / shorts);
    }
  }
  return start;
}

}  // namespace

std::vector<RowsAtTime> ProbesOf(const Timeline& timeline, const Region& region,
                                 double nodes_per_row) {
  std::vector<RowsAtTime> batches = {{0, {Vector{}}}};
  std::vector<double> ends = timeline.problem().contract.exercise_times;
  if (ends[0] > kTimeTolerance) ends.insert(ends.begin(), 0);
  const size_t gaps = ends.size() - 1;
  const size_t chosen = std::min(gaps, kMostGaps);
  const auto rows =
      static_cast<int>(std::clamp(kNodesInGap / std::max(nodes_per_row, 1.0), kLeastRowsInGap,
                                  kMostRows / static_cast<double>(chosen)));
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
      Vector anywhere = {};
      for (int i = 0; i < timeline.assets(); ++i) {
        draws[i] = Draw(index, i);
        anywhere[i] = std::lerp(region.low[i], region.high[i], (1 + draws[i]) / 2);
      }
      Vector& log_prices = probes.log_prices.emplace_back(anywhere);
      if (row % 2 == 1 && rows >= kFewRows) continue;
      const Vector centre = AtTheMoney(timeline, anywhere);
      // Exercise begins in the money, within a few deviations of the life that is left.
      const double depth = timeline.problem().contract.sign() * (0.75 + Draw(index, kMostAssets));
      for (int i = 0; i < timeline.assets(); ++i) {
        const double weight = timeline.problem().market.assets[i].weight;
        const double move = depth * std::copysign(std::sqrt(life[i][i]), weight);
        log_prices[i] =
            std::clamp(centre[i] + move + Dot(noise[i], draws), region.low[i], region.high[i]);
      }
    }
  }
  return batches;
}

}  // namespace kerneltd::small_basket
