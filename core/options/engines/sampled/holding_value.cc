#include "core/options/engines/sampled/holding_value.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "core/kernels/column_products.h"
#include "core/options/engines/sampled/holding_integral.h"
#include "core/options/option_pricer.h"
#include "core/support/interval.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// A few megabytes at most. Having no factor in common with a step's bands, it keeps the first
// bands of as many steps.
constexpr size_t kMostSlots = 64;

// Gamma takes two more quadratures for each asset. It is integrated for one row, and for as many
// more as take about this long: a tool that polls pays that every time, and for a band only once.
constexpr double kMostSecondsForBends = 0.05;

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
      few_bend_rows_(banded
                         ? static_cast<size_t>(std::clamp<double>(
                               kMostSecondsForBends / SecondsPerRowOfBends(process), 1, kFewRows))
                         : kFewRows),
      slots_(std::min<size_t>(kMostSlots, *process.shape().horizon * TimeBand::kPerStep)) {}

size_t HoldingValue::bytes() const { return slots_.size() * BandFit::MostBytes(process_.shape()); }

absl::Status HoldingValue::Compute(int step, double time, const Columns& log_spots,
                                   HoldingGreeks greeks, size_t batch_rows,
                                   Holding& holding) const {
  const Batch batch = batch_rows <= kFewRows ? Batch::kFew : Batch::kMany;
  if (!greeks.bends || batch == Batch::kMany || batch_rows <= few_bend_rows_) {
    return ComputeAs(step, time, log_spots, greeks, batch, holding);
  }
  // Asking for gamma must not change the other answers.
  Holding fitted;
  KTD_RETURN_IF_ERROR(ComputeAs(step, time, log_spots, {.bends = true}, Batch::kMany, fitted));
  greeks.bends = false;
  KTD_RETURN_IF_ERROR(ComputeAs(step, time, log_spots, greeks, Batch::kFew, holding));
  holding.bends = std::move(fitted.bends);
  return absl::OkStatus();
}

absl::Status HoldingValue::ComputeAs(int step, double time, const Columns& log_spots,
                                     HoldingGreeks greeks, Batch batch, Holding& holding) const {
  if (process_.IsPastStart(step, time)) {
    return LookAhead(step, time, log_spots, greeks, batch, holding);
  }
  // The step ahead smooths the ripples of a fit. Those of one asset's may be large.
  const bool smoothed = log_spots.count() == 1 || (banded_ && batch == Batch::kFew);
  const HoldingGreeks ahead = {.bends = greeks.bends && smoothed, .thetas = greeks.thetas};
  if (ahead.bends || ahead.thetas) {
    KTD_RETURN_IF_ERROR(LookAhead(step, time, log_spots, ahead, batch, holding));
  }
  ReadFit(*model_.at(step), process_.features(step), step, time, log_spots,
          {.slopes = greeks.slopes, .bends = greeks.bends && !ahead.bends}, holding);
  return absl::OkStatus();
}

absl::Status HoldingValue::LookAhead(int step, double time, const Columns& log_spots,
                                     HoldingGreeks greeks, Batch batch, Holding& holding) const {
  const TimeBand times = TimesAt(step, time);
  KTD_ASSIGN_OR_RETURN(const std::shared_ptr<const Band> band, BandFor(times, batch));
  KTD_RETURN_IF_ERROR(ReadBand(*band, time, log_spots, greeks, holding));
  const double correction = (1 - time / times.end) * band->correction;
  for (double& value : holding.values[0]) value += correction;
  return absl::OkStatus();
}

TimeBand HoldingValue::TimesAt(int step, double time) const {
  return banded_ ? TimeBand::At(process_, step, time) : TimeBand::WholeStep(process_, step);
}

absl::StatusOr<std::shared_ptr<const HoldingValue::Band>> HoldingValue::BandFor(
    const TimeBand& times, Batch batch) const {
  Band band = {.times = times};
  const bool few = batch == Batch::kFew;
  if (few && times.start > 0) return std::make_shared<const Band>(std::move(band));
  Slot& slot = few ? unfitted_today_
                   : slots_[(times.step * TimeBand::kPerStep + times.index) % slots_.size()];
  std::unique_lock lock(slot.mutex);
  if (slot.band && slot.band->times.start == times.start) return slot.band;
  // A query may be paused while it fits. Two that fit the same band get the same result.
  lock.unlock();
  if (!few) {
    KTD_ASSIGN_OR_RETURN(band.fit, BandFit::Create(process_, model_, times));
  }
  if (times.start == 0) {
    const Columns today = process_.TodaysStates(1);
    Holding stored;
    Holding ahead;
    ReadFit(*model_.at(0), process_.features(0), 0, 0, today, {}, stored);
    KTD_RETURN_IF_ERROR(ReadBand(band, 0, today, {}, ahead));
    band.correction = stored.values[0][0] - ahead.values[0][0];
  }
  lock.lock();
  return slot.band = std::make_shared<const Band>(std::move(band));
}

absl::Status HoldingValue::ReadBand(const Band& band, double time, const Columns& log_spots,
                                    HoldingGreeks greeks, Holding& holding) const {
  if (!band.fit) {
    return IntegrateHolding(process_, model_, band.times, time, log_spots, greeks, holding);
  }
  if (band.times.is_close_to_next() && (greeks.bends || greeks.thetas)) {
    KTD_RETURN_IF_ERROR(IntegrateHolding(process_, model_, band.times, time, log_spots,
                                         {.bends = greeks.bends, .thetas = greeks.thetas},
                                         holding));
    greeks = {.slopes = greeks.slopes};
  }
  const KernelExpansion now = band.fit->At(time);
  ReadFit(ExpansionEvaluator(now), band.fit->features(), band.times.step, time, log_spots, greeks,
          holding);
  return absl::OkStatus();
}

void HoldingValue::ReadFit(const ExpansionEvaluator& fit, const TimedFeatures& timed, int step,
                           double time, const Columns& log_spots, HoldingGreeks greeks,
                           Holding& holding) const {
  const size_t rows = log_spots.rows();
  Columns features;
  std::vector<double> levels(rows);
  // Only one asset is ever hedged.
  const double hedge = process_.hedge(step);
  timed.Compute(log_spots, features, levels);
  if (greeks.thetas) fit.Evaluate(features, BandFit::kTheta, 1, holding.thetas);
  Columns slopes;
  if (greeks.slopes) {
    Columns gradient;
    holding.values.Resize(1, rows);
    fit.Gradient(features, BandFit::kValue, gradient, holding.values[0]);
    timed.PullBack(log_spots, features, std::move(gradient), slopes);
    AddScaled(levels, hedge, 0, slopes[0]);
  } else {
    fit.Evaluate(features, BandFit::kValue, 1, holding.values);
  }
  AddScaled(levels, hedge, 0, holding.values[0]);

  const auto value_at = [&](size_t asset, double shift, Columns& values) {
    Columns moved = log_spots;
    for (double& log_spot : moved[asset]) log_spot += shift;
    timed.Compute(moved, features, levels);
    fit.Evaluate(features, BandFit::kValue, 1, values);
    AddScaled(levels, hedge, 0, values[0]);
  };
  Columns above;
  Columns below;
  for (size_t i = 0; greeks.bends && i < log_spots.count(); ++i) {
    const double variance = process_.problem().market.assets[i].variance.Accrued(
        time, process_.milestones()[step + 1].time);
    const double shift =
        std::clamp(kFitStep * std::sqrt(variance), kFitStepBounds.low, kFitStepBounds.high);
    value_at(i, shift, above);
    value_at(i, -shift, below);
    holding.bends.Resize(log_spots.count(), rows);
    for (size_t row = 0; row < rows; ++row) {
      holding.SetBend(i, row, shift, below[0][row], above[0][row]);
    }
  }
  if (greeks.slopes) holding.slopes = std::move(slopes);
}

}  // namespace kerneltd
