#include "core/options/engines/bermudan/expected_backup.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/options/engines/bermudan/panel_layout.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// A boundary's last step, in bandwidths. The value's error is of second order in the boundary's,
// which leaves about 1e-11.
constexpr double kLastBoundaryStep = 0.08;

// Sets `result` to `outline`, with the `payoff` line laid over `region`.
void Overlay(const Outline& outline, const ExerciseRegion& region, PriceLine payoff,
             Outline& result) {
  result.clear();
  auto zone = outline.begin();
  double covered = -kInfinity;
  const auto hold_until = [&](double end) {
    while (covered < end) {
      while (zone->high <= covered) ++zone;
      const double high = std::min(zone->high, end);
      result.emplace_back(covered, high, zone->curved, zone->line);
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
                                   const GaussianStep& step, KernelExpansion& before,
                                   Interval wanted) {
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
  value.wanted = wanted;

  auto& centres = std::get<PanelCentres>(before.centres);
  centres.pieces.clear();
  centres.drift = step.drift;
  centres.bandwidth = step.bandwidth;
  centres.discount = step.discount;
  before.weights.clear();
  return LayPanels(value, coupling_, centres, before.weights);
}

void ExpectedBackup::ExpectBoundaryOf(const KernelExpansion& before) {
  const auto& pieces = std::get<PanelCentres>(before.centres).pieces;
  if (pieces.size() > 1) expected_boundary_ = sign_ > 0 ? pieces.back().low : pieces[1].low;
}

absl::Status ExpectedBackup::Exercise(const PanelSum& after, const Event& event,
                                      const GaussianStep& step, PriceLine& trend) {
  const double bandwidth = after.centres().bandwidth;
  const double deviation = std::sqrt(variance_to_expiry_);
  const RegionSearch search = {
      .sign = sign_,
      .is_convex = event.is_convex,
      .guess = GuessBoundary(after, deviation),
      .last_step = kLastBoundaryStep * std::min({bandwidth, step.bandwidth, 0.1})};
  KTD_RETURN_IF_ERROR(FindExerciseRegion(after, outline_, search, coupling_, region_));
  if (region_.empty()) {
    boundaries_.count = 0;
    return absl::OkStatus();
  }
  boundaries_.Add(deviation, sign_ > 0 ? region_.front().low : region_.back().high);

  // The trend is the value at high spots, which keeps the remainder bounded.
  const PriceLine payoff = PayoffLine(sign_);
  if (region_.back().high == kInfinity) {
    const PriceLine shift = WithoutRounding(std::exchange(trend, payoff) - payoff);
    for (Zone& zone : outline_) zone.line = zone.line + shift;
  }
  Overlay(outline_, region_, payoff - trend, spare_outline_);
  outline_.swap(spare_outline_);
  return absl::OkStatus();
}

double ExpectedBackup::GuessBoundary(const PanelSum& after, double deviation) const {
  if (boundaries_.count > 1) return boundaries_.At(deviation);
  if (expected_boundary_) return *expected_boundary_;
  // One step from the expiry, exercise begins where the opposite option is worth the carry. In
  // bandwidths, that is about this much short of where exp(-z^2 / 2) has fallen to the carry.
  constexpr double kShortfall = 1.13;
  const double carry = -sign_ * after.log_growth() * after.sharpness();
  const bool is_first = boundaries_.x == 0 && carry > 0 && carry < 0.5;
  const double distance = is_first ? std::sqrt(-2 * std::log(carry)) - kShortfall : 1;
  return boundaries_.x + sign_ * distance * after.centres().bandwidth;
}

void ExpectedBackup::BoundaryTrend::Add(double deviation, double boundary) {
  // The reciprocals need not wait for the boundary.
  const double new_slope = count > 0 ? (boundary - x) * (1 / (deviation - deviations[0])) : 0;
  bend = count > 1 ? (new_slope - slope) * (1 / (deviation - deviations[1])) : 0;
  slope = new_slope;
  x = boundary;
  deviations[1] = std::exchange(deviations[0], deviation);
  ++count;
}

}  // namespace kerneltd
