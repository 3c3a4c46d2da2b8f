#ifndef CORE_OPTIONS_ENGINES_SAMPLED_QUERIES_HOLDING_VALUE_H_
#define CORE_OPTIONS_ENGINES_SAMPLED_QUERIES_HOLDING_VALUE_H_

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/options/engines/sampled/option_process.h"
#include "core/options/engines/sampled/queries/holding.h"
#include "core/options/engines/sampled/queries/time_band.h"
#include "core/options/option_pricer.h"
#include "core/solvers/duality/step_evaluators.h"
#include "core/support/columns.h"

namespace kerneltd {

// Values an option that is not exercised now, at any time before the expiry. In full, that is the
// expectation of the next event's value, by a fixed quadrature for each row. Approximately, it
// is the model's own fit on an event, and between two the fit of the band of time, if it has
// one.
//
// A band is fitted when it is first needed, and the latest are kept. An answer never depends on the
// other rows or on earlier calls. Safe to share between threads.
class HoldingValue {
 public:
  // `process` and `model` must outlive this.
  HoldingValue(const OptionProcess& process, const StepEvaluators& model);

  // `time` is on the event `step`, or between it and the next.
  absl::Status Compute(int step, double time, const Columns& log_spots, HoldingGreeks greeks,
                       Effort effort, Holding& holding) const;

  // The second derivatives in each pair of log prices that differ, as differences of the slopes: a
  // column for each entry of the matrix, whose diagonal is left zero.
  absl::StatusOr<Columns> CrossBends(int step, double time, const Columns& log_spots,
                                     Effort effort) const;

  // The most that it may come to hold.
  size_t bytes() const;

 private:
  struct Band {
    TimeBand times;
    std::optional<BandFit> fit;
  };
  struct Slot {
    std::mutex mutex;
    std::shared_ptr<const Band> band;
  };

  absl::StatusOr<std::shared_ptr<const Band>> BandFor(const TimeBand& times) const;
  // From the band that holds `time`, even if that is on the event `step`.
  absl::Status ReadBand(int step, double time, const Columns& log_spots, HoldingGreeks greeks,
                        Holding& holding) const;
  // From the value in the first output of `fit`, and theta in the second.
  void ReadFit(const ExpansionEvaluator& fit, const TimedFeatures& timed, int step, double time,
               const Columns& log_spots, HoldingGreeks greeks, Holding& holding) const;

  const OptionProcess& process_;
  const StepEvaluators& model_;
  // Bands take these in rotation.
  mutable std::vector<Slot> slots_;
};

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_SAMPLED_QUERIES_HOLDING_VALUE_H_
