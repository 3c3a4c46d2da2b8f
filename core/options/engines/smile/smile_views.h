#ifndef CORE_OPTIONS_ENGINES_SMILE_SMILE_VIEWS_H_
#define CORE_OPTIONS_ENGINES_SMILE_SMILE_VIEWS_H_

#include <cstddef>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <utility>

#include "absl/status/statusor.h"
#include "core/kernels/kernel_expansion.h"
#include "core/options/engines/smile/refined_sweep.h"
#include "core/options/engines/smile/spot_zones.h"

namespace kerneltd {

// The value of holding on at one time, for some spots and variances.
struct SmileView {
  SmileHolding holding;
  SmileValue theta;
  // In the units of ErrorUnit.
  double error = 0;
};

// Finds the view that answers for a time, spot and variance: from today's sweep if that meets the
// tolerance there, and else by solving again. It depends on those three alone, and never on what
// else was asked. Safe to share between threads, and CANCELLED if it is Interrupted.
class SmileViews {
 public:
  // `problem` must outlive this.
  SmileViews(const OptionProblem& problem, const SmileGoal& goal);

  const SmileGoal& goal() const { return goal_; }

  // Call one of these once, before sharing it. The second takes what ToExpansions gave for today().
  absl::Status SolveToday();
  absl::Status OpenToday(std::span<const KernelExpansion> expansions);
  const std::optional<RefinedSweep>& today() const { return today_; }

  // The time is before the expiry.
  SpotZones Zones(double time) const;
  SmileFocus FocusOf(double time, const SpotZone& zone, double variance) const;
  // At today's spot and variance.
  SmileFocus OwnFocus(double time) const;
  absl::StatusOr<std::shared_ptr<const SmileView>> Find(const SmileFocus& focus) const;
  // For a problem that differs slightly from the one that gave `like`: its view on the same grid.
  absl::StatusOr<std::shared_ptr<const SmileView>> FindLike(const SmileFocus& focus,
                                                            const SmileView& like) const;

  bool IsKnown(const SmileFocus& focus) const { return Known(focus) != nullptr; }
  // What solving again is expected to take, and the most memory that this may come to hold.
  double SolveSeconds() const;
  size_t bytes() const;

 private:
  using View = std::shared_ptr<const SmileView>;

  // An American sweep's steps suit only the time that it was laid out for.
  bool KeepsDates() const { return goal_.coverage.later_times && !problem_.contract.american_from; }
  absl::Status SetToday(absl::StatusOr<RefinedSweep> sweeps);
  // Null unless it is among the latest.
  View Known(const SmileFocus& focus) const;
  absl::StatusOr<View> Remember(const SmileFocus& focus, SmileView view) const;

  const OptionProblem& problem_;
  const SmileGoal goal_;
  const SpotZones todays_zones_;
  std::optional<RefinedSweep> today_;
  mutable std::mutex mutex_;
  mutable std::deque<std::pair<SmileFocus, View>> latest_;
};

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_SMILE_SMILE_VIEWS_H_
