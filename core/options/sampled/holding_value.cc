#include "core/options/sampled/holding_value.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "core/kernels/column_products.h"
#include "core/options/sampled/holding_integral.h"
#include "core/support/interruption.h"
#include "core/support/interval.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// A few megabytes at most. Having no factor in common with a step's bands, it keeps the first
// bands of as many steps.
constexpr size_t kMostSlots = 64;

// A fit's second derivative ripples, and a difference over this many standard deviations to the
// next milestone averages that away. It is kept within these bounds in the log price, the upper of
// which stays among the states that were learned from.
constexpr double kFitStep = 0.4;
constexpr Interval kFitStepBounds = {2e-3, 0.04};

}  // namespace

HoldingValue::HoldingValue(const OptionProcess& process, const StepEvaluators& model, bool banded)
    : process_(process),
      model_(model),
      banded_(banded),
      slots_(std::min<size_t>(kMostSlots, *process.shape().horizon * TimeBand::kPerStep)) {}

size_t HoldingValue::bytes() const { return slots_.size() * BandFit::MostBytes(process_.shape()); }

absl::Status HoldingValue::Compute(int step, double time, const Columns& log_spots,
                                   HoldingGreeks greeks, Holding& holding) const {
  if (process_.IsPastStart(step, time)) {
    KTD_ASSIGN_OR_RETURN(const std::shared_ptr<const Band> band, BandAt(step, time));
    KTD_RETURN_IF_ERROR(ReadBand(*band, time, log_spots, greeks, holding));
    const double correction = (1 - time / band->times.end) * band->correction;
    for (double& value : holding.values[0]) value += correction;
    return absl::OkStatus();
  }
  // A model of one asset may be a noisy one, which the step ahead smooths.
  const HoldingGreeks ahead = {.bends = greeks.bends && log_spots.count() == 1,
                               .thetas = greeks.thetas};
  if (ahead.bends || ahead.thetas) {
    KTD_ASSIGN_OR_RETURN(const std::shared_ptr<const Band> band, BandAt(step, time));
    KTD_RETURN_IF_ERROR(ReadBand(*band, time, log_spots, ahead, holding));
  }
  return ReadFit(*model_.at(step), step, time, log_spots,
                 {.slopes = greeks.slopes, .bends = greeks.bends && !ahead.bends}, holding);
}

bool HoldingValue::HasFitAt(int step, double time) const {
  if (model_.at(step) == nullptr || !process_.IsPastStart(step, time)) return true;
  const TimeBand times = TimesAt(step, time);
  Slot& slot = SlotOf(times);
  const std::unique_lock lock(slot.mutex, std::try_to_lock);
  return lock.owns_lock() && slot.Holds(times) && slot.band->fit.has_value();
}

TimeBand HoldingValue::TimesAt(int step, double time) const {
  return banded_ ? TimeBand::At(process_, step, time) : TimeBand::WholeStep(process_, step);
}

HoldingValue::Slot& HoldingValue::SlotOf(const TimeBand& times) const {
  return slots_[(times.step * TimeBand::kPerStep + times.index) % slots_.size()];
}

absl::StatusOr<std::shared_ptr<const HoldingValue::Band>> HoldingValue::BandAt(int step,
                                                                               double time) const {
  Band band = {.times = TimesAt(step, time)};
  Slot& slot = SlotOf(band.times);
  // Held while fitting, so that the slices of one batch wait for a single fit.
  const std::scoped_lock lock(slot.mutex);
  if (slot.Holds(band.times)) return slot.band;
  // A band is always finished, or a client with a short deadline would never get one.
  const auto never = [] { return false; };
  const InterruptionScope scope(never);
  KTD_ASSIGN_OR_RETURN(band.fit, BandFit::Create(process_, model_, band.times));
  if (band.times.start == 0) {
    const Columns today = process_.TodaysStates(1);
    Holding stored;
    Holding ahead;
    KTD_RETURN_IF_ERROR(ReadFit(*model_.at(0), 0, 0, today, {}, stored));
    KTD_RETURN_IF_ERROR(ReadBand(band, 0, today, {}, ahead));
    band.correction = stored.values[0][0] - ahead.values[0][0];
  }
  return slot.band = std::make_shared<const Band>(std::move(band));
}

absl::Status HoldingValue::ReadBand(const Band& band, double time, const Columns& log_spots,
                                    HoldingGreeks greeks, Holding& holding) const {
  if (!band.fit) {
    return IntegrateHolding(process_, model_, band.times, time, log_spots, greeks, holding);
  }
  const KernelExpansion now = band.fit->At(time);
  return ReadFit(ExpansionEvaluator(now), band.times.step, time, log_spots, greeks, holding);
}

absl::Status HoldingValue::ReadFit(const ExpansionEvaluator& fit, int step, double time,
                                   const Columns& log_spots, HoldingGreeks greeks,
                                   Holding& holding) const {
  Columns features;
  std::vector<double> levels(log_spots.rows());
  const double hedge = process_.hedge(step);
  const auto value_at = [&](const Columns& states, Columns& values) {
    process_.features().Compute(states, features, levels);
    fit.Evaluate(features, BandFit::kValue, 1, values);
    AddScaled(levels, hedge, 0, values[0]);
    return absl::OkStatus();
  };
  if (greeks.bends || !greeks.slopes) KTD_RETURN_IF_ERROR(value_at(log_spots, holding.values));
  if (greeks.bends) {
    std::vector<double> shifts;
    for (const Asset& asset : process_.problem().market.assets) {
      const double variance = asset.variance.Accrued(time, process_.milestones()[step + 1].time);
      shifts.push_back(
          std::clamp(kFitStep * std::sqrt(variance), kFitStepBounds.low, kFitStepBounds.high));
    }
    KTD_RETURN_IF_ERROR(TakeDifferences(log_spots, shifts, value_at, holding));
  }
  if (!greeks.slopes && !greeks.thetas) return absl::OkStatus();
  process_.features().Compute(log_spots, features, levels);
  if (greeks.thetas) fit.Evaluate(features, BandFit::kTheta, 1, holding.thetas);
  if (!greeks.slopes) return absl::OkStatus();
  Columns gradient;
  holding.values.Resize(1, log_spots.rows());
  fit.Gradient(features, BandFit::kValue, gradient, holding.values[0]);
  process_.features().PullBack(log_spots, features, std::move(gradient), holding.slopes);
  // Only one asset is ever hedged.
  AddScaled(levels, hedge, 0, holding.values[0]);
  AddScaled(levels, hedge, 0, holding.slopes[0]);
  return absl::OkStatus();
}

}  // namespace kerneltd
