#include "core/options/engines/sampled/queries/holding_value.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "core/linalg/column_products.h"
#include "core/options/engines/sampled/queries/holding_integral.h"
#include "core/support/interval.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// A few megabytes at most. Having no factor in common with a step's bands, it keeps the first
// bands of as many steps.
constexpr size_t kMostSlots = 64;

// A fit's second derivative ripples, and a difference over this many standard deviations to the
// next event averages that away. It is kept within these bounds in the log price, the upper of
// which stays among the states that were learned from.
constexpr double kFitStep = 0.4;
constexpr Interval kFitStepBounds = {2e-3, 0.04};

}  // namespace

HoldingValue::HoldingValue(const OptionProcess& process, const StepEvaluators& model)
    : process_(process),
      model_(model),
      slots_(std::min<size_t>(kMostSlots, *process.shape().horizon * TimeBand::kPerStep)) {}

size_t HoldingValue::bytes() const { return slots_.size() * BandFit::MostBytes(process_); }

absl::Status HoldingValue::Compute(int step, double time, const Columns& log_spots,
                                   HoldingGreeks greeks, Effort effort, Holding& holding) const {
  if (effort == Effort::kFull) {
    return IntegrateHolding(process_, model_, TimeBand::At(process_, step, time), time, log_spots,
                            greeks, holding);
  }
  if (process_.IsPastStart(step, time)) return ReadBand(step, time, log_spots, greeks, holding);
  // The step ahead smooths the ripples of a fit. Those of one asset's may be large.
  const HoldingGreeks ahead = {.bends = greeks.bends && log_spots.count() == 1,
                               .thetas = greeks.thetas};
  if (ahead.bends || ahead.thetas) {
    KTD_RETURN_IF_ERROR(ReadBand(step, time, log_spots, ahead, holding));
  }
  ReadFit(*model_.at(step), process_.features(step), step, time, log_spots,
          {.slopes = greeks.slopes, .bends = greeks.bends && !ahead.bends}, holding);
  return absl::OkStatus();
}

absl::StatusOr<Columns> HoldingValue::CrossBends(int step, double time, const Columns& log_spots,
                                                 Effort effort) const {
  const size_t assets = log_spots.count();
  const std::vector<double> shifts = DifferenceSteps(process_, process_.LawFrom(step, time));
  Columns bends(assets * assets, log_spots.rows());
  for (size_t i = 0; i < assets; ++i) {
    for (const double shift : {shifts[i], -shifts[i]}) {
      Columns moved = log_spots;
      for (double& log_spot : moved[i]) log_spot += shift;
      Holding holding;
      KTD_RETURN_IF_ERROR(Compute(step, time, moved, {.slopes = true}, effort, holding));
      // Each entry is the mean of two central differences.
      for (size_t j = 0; j < assets; ++j) {
        if (j == i) continue;
        AddScaled(holding.slopes[j], 1 / (4 * shift), 0, bends[i * assets + j]);
        AddScaled(holding.slopes[j], 1 / (4 * shift), 0, bends[j * assets + i]);
      }
    }
  }
  return bends;
}

absl::StatusOr<std::shared_ptr<const HoldingValue::Band>> HoldingValue::BandFor(
    const TimeBand& times) const {
  Slot& slot = slots_[(times.step * TimeBand::kPerStep + times.index) % slots_.size()];
  std::unique_lock lock(slot.mutex);
  if (slot.band && slot.band->times.start == times.start) return slot.band;
  // A query may be paused while it fits. Two that fit the same band get the same result.
  lock.unlock();
  KTD_ASSIGN_OR_RETURN(std::optional<BandFit> fit, BandFit::Create(process_, model_, times));
  lock.lock();
  return slot.band = std::make_shared<const Band>(Band{times, std::move(fit)});
}

absl::Status HoldingValue::ReadBand(int step, double time, const Columns& log_spots,
                                    HoldingGreeks greeks, Holding& holding) const {
  KTD_ASSIGN_OR_RETURN(const std::shared_ptr<const Band> kept,
                       BandFor(TimeBand::At(process_, step, time)));
  const Band& band = *kept;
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
        time, process_.events()[step + 1].time);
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
