#ifndef CORE_OPTIONS_ENGINES_SAMPLED_QUERIES_TIME_BAND_H_
#define CORE_OPTIONS_ENGINES_SAMPLED_QUERIES_TIME_BAND_H_

#include <cstddef>
#include <optional>

#include "absl/status/statusor.h"
#include "core/kernels/kernel_expansion.h"
#include "core/options/engines/sampled/option_process.h"
#include "core/solvers/duality/step_evaluators.h"

namespace kerneltd {

// Part of a step. As the next event nears, the value sharpens toward its kinks, and at the same
// pace in the logarithm of the time left. So each band takes three quarters of the time that the
// one before it left, and the last takes the rest.
struct TimeBand {
  static constexpr int kPerStep = 5;

  // `time` is on the event `step`, or between it and the next.
  static TimeBand At(const OptionProcess& process, int step, double time);

  // Whether it is within the last 1/64 of its step.
  bool is_close_to_next() const { return index >= 3; }

  int step = 0;
  int index = 0;
  double start = 0;
  double end = 0;
  double next_event = 0;
};

// The continuation value throughout a band: kernels on the option's features, with weights that are
// polynomials in the root of the time left. It is one more step of the sweep, taken from a few
// times at once, and depends on nothing but the model. Immutable.
class BandFit {
 public:
  // Takes from tens to hundreds of milliseconds. Absent if the fit comes out less accurate than the
  // model is on its own dates, for a band that reaches the next event, and for a maximum or a
  // minimum near the expiry. CANCELLED if Interrupted.
  static absl::StatusOr<std::optional<BandFit>> Create(const OptionProcess& process,
                                                       const StepEvaluators& model,
                                                       const TimeBand& band);

  // The most memory that a fit for this model holds.
  static size_t MostBytes(const Process& process);

  // The outputs of At.
  enum Output { kValue, kTheta, kOutputCount };
  KernelExpansion At(double time) const;
  const TimedFeatures& features() const { return features_; }

 private:
  BandFit(const TimeBand& band, TimedFeatures features, KernelExpansion slices);

  TimeBand band_;
  TimedFeatures features_;
  // An output for each of the times that were fitted.
  KernelExpansion slices_;
};

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_SAMPLED_QUERIES_TIME_BAND_H_
