#include "core/markov/lattice/accuracy/truncation.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/markov/audit/divergence.h"
#include "core/markov/lattice/accuracy/usual_regions.h"
#include "core/markov/lattice/nodes/fixed_points.h"
#include "core/mdp/lifetime.h"
#include "core/support/status_macros.h"

namespace kerneltd::lattice {
namespace {

// The truncation's share of the tolerance.
constexpr double kShare = 0.25;
// Thresholds are sought this many widths from the box, and passed by this share of their distance.
constexpr double kFurthestThreshold = 1e9;
constexpr double kPastThreshold = 0.25;
constexpr size_t kMostThresholds = 4096;
// Values that widening has multiplied by this, and multiplies still, have no limit.
constexpr double kBoundless = 1e30;
// In steps, as kLongestLife, for an average over a process that never forgets where it started.
constexpr double kLongestMemory = 1e6;

class DomainSearch {
 public:
  DomainSearch(const Analysis& analysis, const Budget& budget, Meter& meter)
      : analysis_(analysis), budget_(budget), meter_(meter) {}

  absl::StatusOr<Truncation> Run() {
    const Box box = analysis_.spec().box();
    KTD_ASSIGN_OR_RETURN(best_, Solve(Widen(analysis_, box, 0, box), nullptr));
    KTD_ASSIGN_OR_RETURN(found_, Compare(analysis_, best_, best_, {}, meter_));
    if (found_.scale == kInfinity) return Diverged(analysis_.spec());
    found_.gap = Leaks(best_) != 0 ? kInfinity : 0;
    first_scale_ = found_.scale;
    meter_.monitor().set_optional(true);
    if (const absl::Status status = Grow(); !IsOverBudget(status)) KTD_RETURN_IF_ERROR(status);

    const Findings& findings = best_.findings;
    if (analysis_.undiscounted() &&
        found_.largest > kLongestLife * findings.largest_reward + 2 * findings.largest_ending) {
      return Diverged(analysis_.spec());
    }
    if (analysis_.spec().average && found_.largest > kLongestMemory * findings.largest_reward) {
      return Diverged(analysis_.spec());
    }
    if (regions_.empty()) regions_ = {box};
    return Truncation{std::move(best_), std::move(regions_), found_};
  }

 private:
  static Ends Leaks(const LatticeSolution& solution) {
    // A process that is ended at an open edge takes no step from it.
    return (solution.findings.flaws & ~kUndefined) | solution.lattice.domain.open;
  }

  absl::StatusOr<LatticeSolution> Solve(Domain domain, const LatticeSolution* narrower) {
    KTD_ASSIGN_OR_RETURN(Lattice lattice, Lattice::Coarsest(analysis_, std::move(domain),
                                                            narrower ? &narrower->lattice : nullptr,
                                                            budget_.first_limits, meter_));
    KTD_ASSIGN_OR_RETURN(
        LatticeSolution solution,
        SolveOn(analysis_, std::move(lattice), narrower, budget_.Precision(found_.scale), meter_));
    if (solution.unsettled == kInfinity) return Diverged(analysis_.spec());
    return solution;
  }

  double Allowed() const {
    const double tolerance = budget_.Tolerance(found_.scale);
    const double usual = 50 * budget_.Precision(found_.scale) * found_.scale;
    return kShare * (tolerance > 0 ? std::min(tolerance, 10 * usual) : usual);
  }

  // Two domains can agree and both be wrong, if what matters lies beyond both. So this is `range`,
  // stretched past every threshold beyond its `ends`.
  Box PastThresholds(const Box& range, Ends ends) const {
    Box past = range;
    for (size_t variable = 0; variable < range.size(); ++variable) {
      const Scale& scale = analysis_.scales[variable];
      for (const double sign : {-1, 1}) {
        if ((ends & (sign < 0 ? LowEnd(variable) : HighEnd(variable))) == 0) continue;
        const double end = sign < 0 ? range[variable].low : range[variable].high;
        const double least = std::isinf(scale.Widths(0)) ? 1 / kMaxStateSize : -kMaxStateSize;
        const double far =
            std::clamp(scale.AtWidths(sign * kFurthestThreshold), least, kMaxStateSize);
        if (sign * far <= sign * end) continue;
        Box beyond = range;
        beyond[variable] = Hull({end, end}, {far, far});
        for (const FixedPoint& point :
             FindSwitchingPoints(analysis_, variable, beyond, kMostThresholds).points) {
          const double widths = scale.Widths(point.at);
          const double value = scale.AtWidths(widths + sign * kPastThreshold * std::abs(widths));
          past[variable] = Hull(past[variable], {value, value});
        }
      }
    }
    return past;
  }

  // Once the error is small, refinement has more use for the budget.
  double ShareOfWork() const {
    if (found_.gap < 10 * Allowed()) return 0.6;
    return found_.gap < kInfinity ? 1.3 : kOverdraft;
  }

  // Keeps `wider` unless the best so far, `gap` from it, will do. True if that is wide enough.
  bool KeepBetter(LatticeSolution wider, double gap) {
    // What the wider domain still misses is taken to shrink as it last did.
    const double rate = last_gap_ < kInfinity ? gap / last_gap_ : 0.5;
    const double left = gap == 0 ? 0 : rate < 0.9 ? gap * rate / (1 - rate) : 9 * gap;
    // An end that was thought to hold may have moved too little for the gap to mean anything.
    const Ends leaks = Leaks(wider);
    const bool telling = leaks == wider.lattice.domain.open;
    const bool narrow_will_do = telling && gap <= Allowed();
    found_.gap = gap + std::min(left, gap);
    if (!narrow_will_do || std::ranges::all_of(wider.lattice.variables, &VariableAxis::exact)) {
      best_ = std::move(wider);
      found_.gap = leaks == 0 ? 0 : !telling ? kInfinity : narrow_will_do ? gap : left;
    }
    last_gap_ = telling ? gap : kInfinity;
    return narrow_will_do || (telling && gap < 30 * Allowed() && left < Allowed() / 3);
  }

  absl::Status Grow() {
    Box wanted = best_.lattice.domain.range;
    bool stretched = false;
    while (Leaks(best_) != 0) {
      const Box range = best_.lattice.domain.range;
      Domain domain = Widen(analysis_, range, Leaks(best_), wanted);
      if (domain.range == range) {
        // It is as wide as numbers allow.
        return growing_ ? Diverged(analysis_.spec()) : absl::OkStatus();
      }
      meter_.set_limit(budget_.work * ShareOfWork());
      KTD_ASSIGN_OR_RETURN(LatticeSolution wider, Solve(std::move(domain), &best_));
      // Straight tents differ from curved ones by far more than the domains now do.
      if (wider.straightened && !best_.straightened && found_.gap < found_.scale / 100) break;
      KTD_ASSIGN_OR_RETURN(const double gap, GapTo(wider));
      if (found_.scale == kInfinity) return Diverged(analysis_.spec());
      growing_ = gap > last_gap_ && gap > found_.scale / 100;
      const double boundless = analysis_.spec().average ? kLongestMemory : kBoundless;
      if (growing_ && first_scale_ > 0 && found_.scale > boundless * first_scale_) {
        return Diverged(analysis_.spec());
      }

      const Ends leaks = Leaks(wider);
      const Box reached = wider.lattice.domain.range;
      if (!KeepBetter(std::move(wider), gap)) continue;
      if (std::exchange(stretched, true)) break;
      wanted = PastThresholds(reached, leaks);
      if (wanted == reached) break;
      // Until the thresholds have been tried, nothing is known.
      found_.gap = last_gap_ = kInfinity;
    }
    if (!regions_.empty()) return absl::OkStatus();
    KTD_ASSIGN_OR_RETURN(regions_, UsualRegions(analysis_, best_, meter_));
    return absl::OkStatus();
  }

  // The regions follow from the first policy that is right in the box, and must then be right too.
  absl::StatusOr<double> GapTo(const LatticeSolution& wider) {
    KTD_ASSIGN_OR_RETURN(Comparison comparison, Compare(analysis_, best_, wider, regions_, meter_));
    found_ = {found_.gap, comparison.scale, comparison.largest};
    if (regions_.empty() && comparison.gap < 30 * Allowed()) {
      KTD_ASSIGN_OR_RETURN(regions_, UsualRegions(analysis_, best_, meter_));
      KTD_ASSIGN_OR_RETURN(comparison, Compare(analysis_, best_, wider, regions_, meter_));
    }
    return comparison.gap;
  }

  const Analysis& analysis_;
  const Budget& budget_;
  Meter& meter_;
  LatticeSolution best_;
  Comparison found_;
  std::vector<Box> regions_;
  double first_scale_ = 0;
  double last_gap_ = kInfinity;
  // Whether the last widening changed the values by more than the one before, and by much.
  bool growing_ = false;
};

}  // namespace

absl::StatusOr<Truncation> Truncate(const Analysis& analysis, const Budget& budget, Meter& meter) {
  return DomainSearch(analysis, budget, meter).Run();
}

}  // namespace kerneltd::lattice
