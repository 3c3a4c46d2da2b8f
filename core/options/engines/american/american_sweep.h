#ifndef CORE_OPTIONS_ENGINES_AMERICAN_AMERICAN_SWEEP_H_
#define CORE_OPTIONS_ENGINES_AMERICAN_AMERICAN_SWEEP_H_

#include <span>

#include "core/options/engines/american/panel_step.h"
#include "core/options/engines/american/stretches.h"
#include "core/options/engines/american/time_value.h"
#include "core/options/engines/solved_option.h"

namespace kerneltd {

// Expected TD in the limit of continuous time. It takes an American option's time value back from
// its expiry, in panels of time as long as the tolerance allows.
class AmericanSweep {
 public:
  // `tolerance` is in strikes.
  AmericanSweep(const OptionProblem& problem, const Coverage& coverage, double tolerance);

  // Takes `value` from the end of some neighbouring stretches, after any dividend there, to their
  // start. As its work mounts it settles for a larger error, which `value` records. False if it gave
  // up, or was Interrupted; `value` then means nothing.
  bool StepBack(std::span<const Stretch> stretches, TimeValue& value);

 private:
  // Over the last of `stretches`.
  bool CrossStretch(std::span<const Stretch> stretches, double variance_ahead, TimeValue& value);
  // Begins and ends parts of the region as is due now, and returns how long it stays the same in
  // kind, up to `years`.
  double UpdateRegion(const PanelGoal& goal, double years, TimeValue& value);
  double UpdateZero(const Diffusion& diffusion, TimeValue& value) const;
  double UpdateClosings(const Diffusion& diffusion, TimeValue& value) const;
  double UpdateBand(const PanelGoal& goal, double years, TimeValue& value);
  double AllowedError() const;

  const Right right_;
  const bool may_ruin_;
  const double tolerance_;
  // Whether the time value may fall as the price rises, which takes a negative yield.
  bool may_dip_ = false;
  double strip_tolerance_;
  // In evaluations of a vector of kernels.
  double usual_work_;
  double work_ = 0;
};

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_AMERICAN_AMERICAN_SWEEP_H_
