#ifndef CORE_OPTIONS_ENGINES_SAMPLED_HOLDING_VALUE_H_
#define CORE_OPTIONS_ENGINES_SAMPLED_HOLDING_VALUE_H_

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/options/engines/sampled/holding.h"
#include "core/options/engines/sampled/option_process.h"
#include "core/options/engines/sampled/time_band.h"
#include "core/solvers/step_evaluators.h"
#include "core/support/columns.h"

namespace kerneltd {

// Values an option that is not exercised now, at any time before the expiry. On a milestone that is
// the model's own continuation. Between two, it is the expectation of the next one's value: by a
// fixed quadrature, or for many rows from the band's fit if it has one.
//
// A band is fitted when many rows first need it, and the latest are kept. A few rows never wait for
// that. An answer never depends on the other rows' spots or on earlier calls. Safe to share between
// threads.
class HoldingValue {
 public:
  // `process` and `model` must outlive this. Unless `banded`, each step is one band with no fit.
  HoldingValue(const OptionProcess& process, const StepEvaluators& model, bool banded);

  // `time` is on the milestone `step`, or between it and the next. The whole request has
  // `batch_rows` rows, of which `log_spots` may be a part.
  absl::Status Compute(int step, double time, const Columns& log_spots, HoldingGreeks greeks,
                       size_t batch_rows, Holding& holding) const;

  // The most that it may come to hold.
  size_t bytes() const;

 private:
  // A few rows are each integrated, which needs no preparation and is the most accurate. Many read
  // kernels, which may first have to be fitted.
  enum class Batch { kFew, kMany };
  struct Band {
    TimeBand times;
    std::optional<BandFit> fit;
    // In the band that starts today: today's price less what the band makes of it. Its values take
    // this on, fading with time, so that the price does not jump an instant from today.
    double correction = 0;
  };
  struct Slot {
    std::mutex mutex;
    std::shared_ptr<const Band> band;
  };

  absl::Status ComputeAs(int step, double time, const Columns& log_spots, HoldingGreeks greeks,
                         Batch batch, Holding& holding) const;
  TimeBand TimesAt(int step, double time) const;
  absl::StatusOr<std::shared_ptr<const Band>> BandFor(const TimeBand& times, Batch batch) const;
  // From the next milestone's value, even if `time` is on the milestone `step`.
  absl::Status LookAhead(int step, double time, const Columns& log_spots, HoldingGreeks greeks,
                         Batch batch, Holding& holding) const;
  // These leave the correction out.
  absl::Status ReadBand(const Band& band, double time, const Columns& log_spots,
                        HoldingGreeks greeks, Holding& holding) const;
  // From the value in the first output of `fit`, and theta in the second.
  void ReadFit(const ExpansionEvaluator& fit, const TimedFeatures& timed, int step, double time,
               const Columns& log_spots, HoldingGreeks greeks, Holding& holding) const;

  const OptionProcess& process_;
  const StepEvaluators& model_;
  bool banded_;
  // The most rows that are few for gamma.
  size_t few_bend_rows_;
  // Bands take these in rotation.
  mutable std::vector<Slot> slots_;
  // What few rows use of the first band: its correction.
  mutable Slot unfitted_today_;
};

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_SAMPLED_HOLDING_VALUE_H_
