#include "core/options/engines/bermudan/expected_backup.h"

#include <algorithm>
#include <cmath>

#include "core/options/engines/bermudan/panel_layout.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// A boundary's last step, in bandwidths. The value's error is of second order in the boundary's,
// which leaves about 1e-11.
constexpr double kLastBoundaryStep = 0.08;

// Sets `result` to `outline`, with the `payoff` line laid over `region` and `shift` added to its
// other lines.
void Overlay(const Outline& outline, const ExerciseRegion& region, PriceLine payoff,
             PriceLine shift, Outline& result) {
  result.clear();
  auto zone = outline.begin();
  double covered = -kInfinity;
  const auto hold_until = [&](double end) {
    while (covered < end) {
      while (zone->high <= covered) ++zone;
      const double high = std::min(zone->high, end);
      result.emplace_back(covered, high, zone->curved, zone->line + shift);
      covered = high;
    }
  };
  for (const Interval& span : region) {
    hold_until(span.low);
    result.emplace_back(span.low, span.high, false, payoff);
    covered = span.high;
  }
  hold_until(kInfinity);
}

}  // namespace

const KernelExpansion& WorthlessExpansion() {
  static const KernelExpansion kWorthless = {.centres = PanelCentres{.pieces = {{-kInfinity}}}};
  return kWorthless;
}

absl::Status ExpectedBackup::Apply(const PanelSum& after, const Event& event,
                                   const GaussianStep& step, KernelExpansion& before) {
  variance_to_expiry_ += after.centres().bandwidth * after.centres().bandwidth;
  FindOutline(after, outline_);
  EventValue value = {.after = after, .outline = outline_, .trend = after.trend()};
  region_.clear();
  if (event.may_exercise) {
    KTD_RETURN_IF_ERROR(Exercise(after, event, step, value.trend));
  }
  value.exercised_below = !region_.empty() && region_.front().low == -kInfinity;
  value.exercised_above = !region_.empty() && region_.back().high == kInfinity;
  value.dividend = event.dividend;
  value.may_ruin = event.may_ruin;

  auto& centres = std::get<PanelCentres>(before.centres);
  centres.pieces.clear();
  centres.drift = step.drift;
  centres.bandwidth = step.bandwidth;
  centres.discount = step.discount;
  before.weights.clear();
  return LayPanels(value, coupling_, centres, before.weights);
}

absl::Status ExpectedBackup::Exercise(const PanelSum& after, const Event& event,
                                      const GaussianStep& step, PriceLine& trend) {
  const double bandwidth = after.centres().bandwidth;
  const RegionSearch search = {
      .sign = sign_,
      .is_convex = event.is_convex,
      .guess = GuessBoundary(bandwidth),
      .last_step = kLastBoundaryStep * std::min({bandwidth, step.bandwidth, 0.1})};
  KTD_RETURN_IF_ERROR(FindExerciseRegion(after, outline_, search, coupling_, region_));
  if (region_.empty()) {
    boundary_count_ = 0;
    return absl::OkStatus();
  }
  const double boundary = sign_ > 0 ? region_.front().low : region_.back().high;
  boundaries_ = {Boundary{std::sqrt(variance_to_expiry_), boundary}, boundaries_[0],
                 boundaries_[1]};
  ++boundary_count_;

  // The trend is the value at high spots, which keeps the remainder bounded.
  const PriceLine payoff = PayoffLine(sign_);
  const PriceLine new_trend = region_.back().high == kInfinity ? payoff : trend;
  Overlay(outline_, region_, payoff - new_trend, WithoutRounding(trend - new_trend),
          spare_outline_);
  outline_.swap(spare_outline_);
  trend = new_trend;
  return absl::OkStatus();
}

// The boundary is smooth in the deviation to expiry, so a polynomial through the last few finds it.
double ExpectedBackup::GuessBoundary(double bandwidth) const {
  const auto& [first, second, third] = boundaries_;
  if (boundary_count_ < 2) return first.x + sign_ * bandwidth;
  const double deviation = std::sqrt(variance_to_expiry_);
  double slope = (first.x - second.x) / (first.deviation - second.deviation);
  if (boundary_count_ > 2) {
    const double older_slope = (second.x - third.x) / (second.deviation - third.deviation);
    slope += (slope - older_slope) / (first.deviation - third.deviation) *
             (deviation - second.deviation);
  }
  return first.x + slope * (deviation - first.deviation);
}

}  // namespace kerneltd
