#ifndef CORE_OPTIONS_ENGINES_AMERICAN_AMERICAN_SWEEP_H_
#define CORE_OPTIONS_ENGINES_AMERICAN_AMERICAN_SWEEP_H_

#include <cstddef>
#include <span>
#include <vector>

#include "core/options/engines/american/stretches.h"
#include "core/options/engines/american/values/time_value.h"
#include "core/options/engines/coverage.h"

namespace kerneltd {

// Expected TD in the limit of continuous time. It takes an American option's time value back from
// its expiry, in panels of time as long as the tolerance allows.
class AmericanSweep {
 public:
  // `tolerance` is in strikes.
  AmericanSweep(const OptionProblem& problem, const Coverage& coverage, double tolerance);

  // Takes `value` from the end of some neighbouring stretches, after any dividend there, to their
  // start, and adds the value after each dividend to `checkpoints` unless that is null. Returns the
  // error to expect, in strikes. As its work mounts it settles for more than the tolerance. If it
  // gives up, or is Interrupted, the error is infinite and `value` means nothing.
  double StepBack(std::span<const Stretch> stretches, TimeValue& value,
                  std::vector<Checkpoint>* checkpoints);

 private:
  // These cross the last of `stretches`. `variance_ahead` is from its start back to the dividend
  // before it, or to the start of them all. False if the sweep gives up.
  bool Enter(std::span<const Stretch> stretches, double variance_ahead, TimeValue& value);
  bool Cross(const Stretch& stretch, double variance_ahead, TimeValue& value);
  bool MayGoOn() const;
  double AllowedEdgeError() const;

  const Right right_;
  const bool may_ruin_;
  const double tolerance_;
  // As in RegionChanges.
  size_t band_edge_limit_ = 0;
  double strip_tolerance_;
  // In evaluations of a block of kernels at a point, or the like.
  double usual_work_;
  double work_ = 0;
};

// About the CPU time of a sweep from `to` back to `from`.
double AmericanSweepSeconds(const OptionProblem& problem, double from, double to);

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_AMERICAN_AMERICAN_SWEEP_H_
