#ifndef CORE_OPTIONS_ENGINES_SMILE_EXERCISE_RULE_H_
#define CORE_OPTIONS_ENGINES_SMILE_EXERCISE_RULE_H_

#include <optional>
#include <vector>

#include "core/options/engines/smile/spot_zones.h"
#include "core/options/engines/smile/sweep/holding_curve.h"
#include "core/options/option_problem.h"
#include "core/support/interval.h"

namespace kerneltd {

// Where to exercise, at one time before the expiry, one variance and one zone. Spots and values are
// in strikes. Deep in the money the gain from exercise may be less than a sweep's error, so this
// also uses what theory knows. Not for sharing between threads.
class ExerciseRule {
 public:
  // `problem` and `curve` must outlive this. The curve is within `error` times ErrorUnit of the
  // truth.
  ExerciseRule(const OptionProblem& problem, const SchedulePosition& when,
               const HoldingCurve& curve, const SpotZone& zone, double error);

  // `holding` is the curve's value at the spot.
  bool Exercises(double spot, double holding);
  // One interval or none, since the value is convex.
  const std::vector<Interval>& Region();

 private:
  bool MayPay(double spot) const { return Payoff(spot) > 0 && AtSpot(income_, spot) > 0; }
  double Payoff(double spot) const { return problem_.contract.sign() * (spot - 1); }

  const OptionProblem& problem_;
  const HoldingCurve& curve_;
  Interval spots_;
  double error_;
  // Where it is not positive, exercise at the next chance is sure to be as good.
  PriceLine income_;
  std::optional<std::vector<Interval>> region_;
};

// The times for which an option's regions are given.
std::vector<double> RegionTimes(const OptionProblem& problem);

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_SMILE_EXERCISE_RULE_H_
