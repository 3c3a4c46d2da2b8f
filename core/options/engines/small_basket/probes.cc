#include "core/options/engines/small_basket/probes.h"

#include <algorithm>
#include <cmath>

#include "core/support/status_macros.h"

namespace kerneltd::small_basket {
namespace {

constexpr size_t kMostGaps = 6;
constexpr int kCheapRowsInGap = 64;
constexpr int kDearRowsInGap = Probes::kMostDearRows / kMostGaps;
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

Probes::Probes(const Timeline& timeline, const Region& region, bool rows_are_cheap) {
  probes_.push_back({0, {Vector{}}});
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
    AtTime& probes = probes_.emplace_back(std::lerp(ends[gap], ends[gap + 1], kShareOfGap));
    const Matrix step =
        timeline.CovarianceTo(timeline.NextExercise(timeline.After(probes.time)), probes.time);
    const Matrix noise = Cholesky(step, timeline.assets());
    const Matrix life = timeline.CovarianceTo(timeline.size() - 1, probes.time);
    for (int row = 0; row < (rows_are_cheap ? kCheapRowsInGap : kDearRowsInGap); ++row, ++index) {
      Vector draws = {};
      for (int i = 0; i < timeline.assets(); ++i) draws[i] = Draw(index, i);
      // Exercise begins in the money, within a few deviations of the life that is left.
      const double depth = timeline.problem().contract.sign() * (0.75 + Draw(index, kMostAssets));
      Vector& log_prices = probes.rows.emplace_back();
      for (int i = 0; i < timeline.assets(); ++i) {
        const double anywhere = std::lerp(region.low[i], region.high[i], (1 + draws[i]) / 2);
        const double near_kinks = centre[i] + depth * std::sqrt(life[i][i]) + Dot(noise[i], draws);
        const bool is_near = row % 2 == 0 || !rows_are_cheap;
        log_prices[i] = std::clamp(is_near ? near_kinks : anywhere, region.low[i], region.high[i]);
      }
    }
  }
}

absl::StatusOr<std::vector<double>> Probes::Read(const LatticeValue& value) const {
  std::vector<double> values;
  for (const auto& [time, rows] : probes_) {
    const LatticeValue::Moment moment = value.At(time);
    for (const Vector& row : rows) {
      KTD_ASSIGN_OR_RETURN(const Jet jet, value.Hold(moment, row, 0));
      values.push_back(jet.value);
    }
  }
  return values;
}

}  // namespace kerneltd::small_basket
