#include "core/options/engines/smile/smile_views.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/options/engines/smile/stored_sweeps.h"
#include "core/support/interruption.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// Enough for every range of variances at one time, in every zone.
constexpr size_t kKeptViews = 48;

// Variances share a view within a factor of two, and all that are below a volatility of about 4%.
Interval RangeAround(double variance) {
  constexpr double kLowestBound = 0x1p-9;
  if (variance < kLowestBound) return {0, kLowestBound};
  const double low = std::ldexp(1, std::ilogb(variance));
  return {low, 2 * low};
}

SmileView ViewOf(const SmileSweep& sweep, SmileHolding holding, double error) {
  SmileValue theta = sweep.ThetaOf(holding);
  return {std::move(holding), std::move(theta), error};
}

}  // namespace

SmileViews::SmileViews(const OptionProblem& problem, const SmileGoal& goal)
    : problem_(problem), goal_(goal), todays_zones_(ZonesAt(problem, 0)) {}

SpotZones SmileViews::Zones(double time) const {
  return time <= kTimeTolerance ? todays_zones_ : ZonesAt(problem_, time);
}

SmileFocus SmileViews::FocusOf(double time, const SpotZone& zone, double variance) const {
  const double lowest = goal_.coverage.lowest_spot / problem_.contract.strike;
  const double highest = goal_.coverage.highest_spot / problem_.contract.strike;
  return {.time = time <= kTimeTolerance ? 0 : time,
          .spots = {std::clamp(lowest, zone.spots.low, zone.spots.high),
                    std::clamp(highest, zone.spots.low, zone.spots.high)},
          .variances = variance == TodaysVariance(problem_) ? Interval{variance, variance}
                                                            : RangeAround(variance),
          .far_boundary = zone.far_boundary};
}

SmileFocus SmileViews::OwnFocus(double time) const {
  const double spot = problem_.market.assets[0].spot / problem_.contract.strike;
  return FocusOf(time, ZoneOf(Zones(time), spot), TodaysVariance(problem_));
}

absl::Status SmileViews::SolveToday() {
  return SetToday(RefinedSweep::Solve(problem_, OwnFocus(0), goal_, KeepsDates()));
}

absl::Status SmileViews::OpenToday(std::span<const KernelExpansion> expansions) {
  return SetToday(SweepsOf(problem_, OwnFocus(0), goal_, expansions));
}

absl::Status SmileViews::SetToday(absl::StatusOr<RefinedSweep> sweeps) {
  KTD_ASSIGN_OR_RETURN(today_, std::move(sweeps));
  const SmileSweep& fine = today_->fine();
  return Remember(OwnFocus(0), ViewOf(fine, fine.holding(), today_->error())).status();
}

absl::StatusOr<SmileViews::View> SmileViews::Find(const SmileFocus& focus) const {
  if (View known = Known(focus)) return known;
  const bool suits_todays_nodes = !ZoneOf(todays_zones_, focus.spots.low).is_ruinous &&
                                  (focus.far_boundary == 0) == (OwnFocus(0).far_boundary == 0);
  if (today_ && (focus.time == 0 || KeepsDates()) && suits_todays_nodes) {
    SmileHolding holding = today_->fine().HoldingAt(focus.time);
    const double error = today_->ErrorAt(focus, holding);
    if (error <= std::max(goal_.tolerance, today_->error())) {
      return Remember(focus, ViewOf(today_->fine(), std::move(holding), error));
    }
  }
  KTD_ASSIGN_OR_RETURN(const RefinedSweep again,
                       RefinedSweep::Solve(problem_, focus, goal_, false));
  return Remember(focus, ViewOf(again.fine(), again.fine().holding(), again.error()));
}

absl::StatusOr<SmileViews::View> SmileViews::FindLike(const SmileFocus& focus,
                                                      const SmileView& like) const {
  if (View known = Known(focus)) return known;
  const SmileGrid& grid = like.holding.nodes->grid();
  const SmileSweep sweep(problem_, grid, grid.start != focus.time);
  if (Interrupted()) return absl::CancelledError("the sweep was cancelled");
  return Remember(focus, {.holding = sweep.HoldingAt(focus.time), .error = like.error});
}

SmileViews::View SmileViews::Known(const SmileFocus& focus) const {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find(latest_, focus, &std::pair<SmileFocus, View>::first);
  return found == latest_.end() ? nullptr : found->second;
}

absl::StatusOr<SmileViews::View> SmileViews::Remember(const SmileFocus& focus,
                                                      SmileView view) const {
  if (Interrupted()) return absl::CancelledError("the sweep was cancelled");
  View shared = std::make_shared<SmileView>(std::move(view));
  const std::lock_guard lock(mutex_);
  if (latest_.size() == kKeptViews) latest_.pop_back();
  latest_.emplace_front(focus, shared);
  return shared;
}

// The coarser sweeps and the comparisons take about as long as the last sweep.
double SmileViews::SolveSeconds() const {
  return today_ ? 2 * SmileSweepSeconds(problem_, today_->fine().grid()) : 0;
}

size_t SmileViews::bytes() const {
  if (!today_) return 0;
  // A view has two values and their nodes, and one that is solved again is often twice as fine.
  constexpr size_t kRowSetsPerView = 6;
  return today_->bytes() +
         kKeptViews * kRowSetsPerView * sizeof(double) * today_->fine().holding().value.rows.size();
}

}  // namespace kerneltd
