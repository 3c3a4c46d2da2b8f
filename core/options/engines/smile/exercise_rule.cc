#include "core/options/engines/smile/exercise_rule.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/options/engines/american/stretches.h"
#include "core/options/engines/american/values/value_at_time.h"
#include "core/options/engines/smile/refined_sweep.h"
#include "core/options/engines/smile/sweep/smile_schedule.h"

namespace kerneltd {
namespace {

// Enough to draw an American option's boundary, each of whose points is a solve.
constexpr int kRegionSteps = 24;
// Stands for the time from one instant to the next, in years. It is a third of a second.
constexpr double kInstant = 10 * kTimeTolerance;

PriceLine IncomeOverNextChance(const OptionProblem& problem, const SchedulePosition& when) {
  const Contract& contract = problem.contract;
  if (!when.exercisable) return {};
  const double next = contract.american_from ? when.time + kInstant
                                             : contract.exercise_times[when.next_exercise + 1];
  // Any spot may gain by a dividend that comes first.
  const bool earns_cash =
      contract.right == Right::kCall && CashToCome(problem, when.time) > CashToCome(problem, next);
  return earns_cash ? PriceLine{1, 0} : IncomeFromExercise(problem, when.time, next);
}

}  // namespace

ExerciseRule::ExerciseRule(const OptionProblem& problem, const SchedulePosition& when,
                           const HoldingCurve& curve, const SpotZone& zone, double error)
    : problem_(problem),
      curve_(curve),
      spots_(zone.spots),
      error_(error),
      income_(IncomeOverNextChance(problem, when)) {}

bool ExerciseRule::Exercises(double spot, double holding) {
  if (!MayPay(spot) || holding > Payoff(spot) + error_ * ErrorUnit(problem_, spot)) return false;
  return holding <= Payoff(spot) || (!Region().empty() && Region()[0].Contains(spot));
}

const std::vector<Interval>& ExerciseRule::Region() {
  if (region_) return *region_;
  std::vector<Interval> pieces = ScanForRegion(problem_.contract.right, [&](double spot) {
    return spots_.Contains(spot) && MayPay(spot) && curve_.At(spot).holding.value <= Payoff(spot);
  });
  if (!pieces.empty()) pieces = {Hull(pieces.front(), pieces.back())};
  return region_.emplace(std::move(pieces));
}

std::vector<double> RegionTimes(const OptionProblem& problem) {
  const Contract& contract = problem.contract;
  if (!contract.american_from) return contract.exercise_times;
  const double opening = *contract.american_from;
  std::vector<double> times;
  for (int step = 0; step <= kRegionSteps; ++step) {
    times.push_back(
        std::lerp(opening, contract.expiry(), static_cast<double>(step) / kRegionSteps));
  }
  for (const Stretch& stretch : StretchesBetween(problem, opening, contract.expiry())) {
    if (!stretch.drop.is_none())
      times.insert(times.end(), {std::max(stretch.end - kInstant, opening), stretch.end});
  }
  std::ranges::sort(times);
  const auto is_same = [](double earlier, double later) {
    return later - earlier <= kTimeTolerance;
  };
  times.erase(std::ranges::unique(times, is_same).begin(), times.end());
  return times;
}

}  // namespace kerneltd
