#include "core/options/engines/smile/smile_option.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <optional>
#include <utility>

#include "core/options/engines/held_row.h"
#include "core/options/engines/smile/exercise_rule.h"
#include "core/options/engines/smile/stored_sweeps.h"
#include "core/support/interruption.h"
#include "core/support/status_macros.h"

namespace kerneltd {

absl::StatusOr<std::unique_ptr<const SmileOption>> SmileOption::Solve(const OptionProblem& problem,
                                                                      const SmileGoal& goal) {
  auto option = std::make_unique<SmileOption>(problem, goal);
  if (!option->IsExpiry(0)) KTD_RETURN_IF_ERROR(option->views_.SolveToday());
  return option;
}

absl::StatusOr<std::unique_ptr<const SmileOption>> SmileOption::Open(
    const OptionProblem& problem, double tolerance, std::span<const KernelExpansion> expansions) {
  auto option = std::make_unique<SmileOption>(problem, SmileGoal{.tolerance = tolerance});
  if (!option->IsExpiry(0)) KTD_RETURN_IF_ERROR(option->views_.OpenToday(expansions));
  return option;
}

std::vector<KernelExpansion> SmileOption::Expansions() const {
  return views_.today() ? ToExpansions(*views_.today()) : std::vector<KernelExpansion>();
}

absl::Status SmileOption::ForEachRun(double time, std::span<const double> spots,
                                     std::span<const double> variances,
                                     absl::FunctionRef<absl::Status(const Run&)> visit) const {
  const double todays_variance = TodaysVariance(problem_);
  const auto variance_of = [&](size_t row) {
    return variances.empty() ? todays_variance : variances[row];
  };
  const SpotZones zones = views_.Zones(time);
  // Other queries may push a view out of the shared ones while this still needs it.
  std::map<std::array<double, 3>, std::shared_ptr<const SmileView>> found;
  for (size_t begin = 0, end = 0; begin < spots.size(); begin = end) {
    const double variance = variance_of(begin);
    const auto zone_of = [&](size_t row) {
      return &ZoneOf(zones, spots[row] / problem_.contract.strike);
    };
    const SpotZone* zone = zone_of(begin);
    const SmileFocus focus = views_.FocusOf(time, *zone, variance);
    const auto is_alike = [&](size_t row) {
      return variance_of(row) == variance && zone_of(row) == zone;
    };
    while (end < spots.size() && is_alike(end)) ++end;
    if (Interrupted()) return absl::CancelledError("the query was cancelled");
    auto& view = found[{zone->spots.low, focus.variances.low, focus.variances.high}];
    if (view == nullptr) {
      KTD_ASSIGN_OR_RETURN(view, views_.Find(focus));
    }
    KTD_RETURN_IF_ERROR(visit({begin, end, variance, *zone, focus, *view}));
  }
  return absl::OkStatus();
}

absl::Status SmileOption::Price(const SchedulePosition& when, std::span<const double> spots,
                                const PriceColumns& columns,
                                std::span<const Neighbour> neighbours) const {
  const Contract& contract = problem_.contract;
  const RowWriter writer(problem_, when, columns);
  if (IsExpiry(when.time)) {
    for (size_t row = 0; row < spots.size(); ++row) writer.Write(row, spots[row], {});
    for (const Neighbour& neighbour : neighbours) std::ranges::fill(neighbour.changes, 0);
    return absl::OkStatus();
  }
  const bool is_convex = contract.right == Right::kCall || CashToCome(problem_, when.time) == 0;
  return ForEachRun(when.time, spots, columns.variances, [&](const Run& run) {
    const HoldingCurve holding(problem_, run.view.holding, run.variance);
    ExerciseRule rule(problem_, when, holding, run.zone,
                      std::max(run.view.error, views_.goal().tolerance));
    std::optional<SmileSection> theta;
    if (!columns.theta.empty())
      theta.emplace(*run.view.holding.nodes, run.view.theta, run.variance);
    for (size_t row = run.begin; row < run.end; ++row) {
      const double spot = RowWriter::Moneyness(spots[row], contract.strike);
      const auto [jet, theta_scale, theta_shift] = holding.At(spot);
      const bool exercises = rule.Exercises(spot, jet.value);
      const double payoff = contract.Payoff(spots[row]);
      double value = contract.strike * jet.value;
      if (exercises) value = contract.american_from ? payoff : std::min(value, payoff);
      writer.Write(row, spots[row],
                   {.value = value,
                    .delta = jet.slope / spot,
                    .convexity = is_convex ? std::max(jet.convexity, 0.0) : jet.convexity,
                    .beats_exercise = !exercises});
      // The writer's own is that of Black and Scholes.
      if (theta && !exercises)
        columns.theta[row] = contract.strike * theta_scale * (theta->At(spot).value + theta_shift);
    }
    for (const Neighbour& neighbour : neighbours)
      KTD_RETURN_IF_ERROR(WriteChanges(run, holding, spots, neighbour));
    return absl::OkStatus();
  });
}

// A neighbour with another variance today has the same values, which are only read elsewhere.
absl::Status SmileOption::WriteChanges(const Run& run, const HoldingCurve& own,
                                       std::span<const double> spots,
                                       const Neighbour& neighbour) const {
  const auto& other = static_cast<const SmileOption&>(*neighbour.option);
  const double shift =
      std::sqrt(TodaysVariance(other.problem_)) - std::sqrt(TodaysVariance(problem_));
  std::shared_ptr<const SmileView> solved;
  if (shift == 0) {
    KTD_ASSIGN_OR_RETURN(solved, other.views_.FindLike(run.focus, run.view));
  }
  const SmileView& view = solved ? *solved : run.view;
  const HoldingCurve theirs(other.problem_, view.holding,
                            run.variance + shift * (2 * std::sqrt(run.variance) + shift));
  const double strike = problem_.contract.strike;
  for (size_t row = run.begin; row < run.end; ++row) {
    const double spot = RowWriter::Moneyness(spots[row], strike);
    neighbour.changes[row] = strike * (theirs.At(spot).holding.value - own.At(spot).holding.value);
  }
  return absl::OkStatus();
}

absl::StatusOr<double> SmileOption::ErrorAt(const SchedulePosition& when) const {
  return ErrorAtRows(when, {&problem_.market.assets[0].spot, 1}, {});
}

absl::StatusOr<double> SmileOption::ErrorAtRows(const SchedulePosition& when,
                                                std::span<const double> spots,
                                                std::span<const double> variances) const {
  if (IsExpiry(when.time)) return 0;
  // Two sweeps may agree by chance, so a smaller gap promises no more.
  const double least = views_.goal().tolerance;
  double error = least;
  KTD_RETURN_IF_ERROR(ForEachRun(when.time, spots, variances, [&](const Run& run) {
    const double highest = std::ranges::max(spots.subspan(run.begin, run.end - run.begin));
    const double unit =
        ErrorUnit(problem_, RowWriter::Moneyness(highest, problem_.contract.strike));
    error = std::max(error, unit * std::max(run.view.error, least));
    return absl::OkStatus();
  }));
  return problem_.contract.strike * error;
}

PricingCost SmileOption::Cost(const SchedulePosition& when) const {
  constexpr double kSecondsPerSection = 3e-6;
  constexpr double kSecondsPerSpot = 3e-7;
  const bool is_known = IsExpiry(when.time) || views_.IsKnown(views_.OwnFocus(when.time));
  return {is_known ? kSecondsPerSection : SolveSeconds(), kSecondsPerSpot};
}

absl::StatusOr<std::vector<Interval>> SmileOption::RegionAt(const SchedulePosition& when,
                                                            double variance) const {
  const Contract& contract = problem_.contract;
  if (IsExpiry(when.time))
    return std::vector{contract.right == Right::kPut ? Interval{0, 1} : Interval{1, kInfinity}};
  std::vector<Interval> region;
  for (const SpotZone& zone : views_.Zones(when.time)) {
    if (zone.is_ruinous) continue;
    KTD_ASSIGN_OR_RETURN(const auto view, views_.Find(views_.FocusOf(when.time, zone, variance)));
    const HoldingCurve holding(problem_, view->holding, variance);
    ExerciseRule rule(problem_, when, holding, zone, view->error);
    for (const Interval& part : rule.Region())
      region = {region.empty() ? part : Hull(region[0], part)};
  }
  return region;
}

absl::StatusOr<std::vector<RegionAtTime>> SmileOption::ExerciseRegionsAt(double variance) const {
  const Contract& contract = problem_.contract;
  std::vector<RegionAtTime> regions;
  for (const double time : RegionTimes(problem_)) {
    KTD_ASSIGN_OR_RETURN(std::vector<Interval> spots, RegionAt(*Locate(contract, time), variance));
    for (Interval& span : spots) span = {contract.strike * span.low, contract.strike * span.high};
    regions.push_back({time, std::move(spots)});
  }
  return regions;
}

// On one grid the error is smooth in the market, but for a tiny jump when an exercise boundary
// crosses a node. An American option has so many boundaries that a small shift often meets one.
double SmileOption::nearby_shift() const { return problem_.contract.american_from ? 2e-5 : 1e-6; }

}  // namespace kerneltd
