#include "core/options/engines/smile/spot_zones.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "core/options/engines/smile/sweep/smile_grid.h"
#include "core/options/engines/smile/sweep/smile_schedule.h"
#include "core/options/risk/black_formula.h"

namespace kerneltd {
namespace {

// A boundary is far if it starts this many typical moves from the strike. Its zone reaches as many
// towards the strike, but no more than half of the way.
constexpr double kFarMoves = 2;

double MoveAt(const OptionProblem& problem, double time) {
  const double variance = TodaysVariance(problem);
  return TypicalMove(problem, {.time = time, .variances = {variance, variance}});
}

double LowestSoundSpot(const OptionProblem& problem) {
  constexpr double kSoundMoves = 5;
  const double half_spot = 0.5 * problem.market.assets[0].spot / problem.contract.strike;
  return std::min(half_spot, 2 * CashToCome(problem, 0) *
                                 std::exp(std::min(kSoundMoves * MoveAt(problem, 0), 20.0)));
}

// E[max(sign (spot e^jump - 1), 0)].
double PayoffAfterJump(const Jumps& jumps, double sign, double spot) {
  const double log_forward =
      std::log(spot) + jumps.log_mean + 0.5 * jumps.log_deviation * jumps.log_deviation;
  const double forward = std::exp(log_forward);
  return std::max(sign * (forward - 1), 0.0) +
         std::min(forward, 1.0) *
             BlackShare(std::max(jumps.log_deviation, 1e-6), std::abs(log_forward));
}

// How far into the money, in log price, the income from exercise first outweighs what holding on
// would save in a jump across the strike. Nothing unless that is within `sought`.
std::optional<double> BoundaryDistance(const OptionProblem& problem, double time, Interval sought) {
  constexpr int kBisections = 12;
  const std::optional<Jumps>& jumps = problem.market.assets[0].jumps;
  const double sign = problem.contract.sign();
  const LognormalStep rates = problem.market.RatesAfter(0, time);
  const auto pays = [&](double distance) {
    const double spot = std::exp(sign * distance);
    return sign * (rates.payout * spot - rates.interest) >
           (jumps ? jumps->intensity * PayoffAfterJump(*jumps, -sign, spot) : 0);
  };
  if (sought.width() <= 0 || pays(sought.low) || !pays(sought.high) ||
      !MayExerciseEarly(problem, time)) {
    return std::nullopt;
  }
  for (int count = 0; count < kBisections; ++count) {
    const double middle = std::midpoint(sought.low, sought.high);
    (pays(middle) ? sought.high : sought.low) = middle;
  }
  return sought.high;
}

}  // namespace

double TodaysVariance(const OptionProblem& problem) {
  return problem.market.assets[0].heston.value_or(Heston{}).variance;
}

SpotZones ZonesAt(const OptionProblem& problem, double time) {
  SpotZones zones;
  const auto reach = [&](double high, SpotZone zone) {
    zone.spots = {zones.empty() ? 0 : zones.back().spots.high, high};
    if (zone.spots.width() > 0) zones.push_back(zone);
  };
  reach(LowestSoundSpot(problem), {.is_ruinous = true});
  const double span = kFarMoves * MoveAt(problem, time);
  const std::optional<double> distance = BoundaryDistance(problem, time, {span, kFarthestTurn});
  if (!distance) {
    reach(kInfinity, {});
    return zones;
  }
  const double sign = problem.contract.sign();
  const SpotZone far = {.far_boundary = sign * *distance};
  reach(std::exp(sign * std::max(*distance - span, 0.5 * *distance)), sign < 0 ? far : SpotZone{});
  reach(kInfinity, sign < 0 ? SpotZone{} : far);
  return zones;
}

const SpotZone& ZoneOf(const SpotZones& zones, double spot) {
  return *std::find_if(zones.begin(), zones.end() - 1,
                       [&](const SpotZone& zone) { return spot < zone.spots.high; });
}

}  // namespace kerneltd
