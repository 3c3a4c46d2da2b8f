#ifndef CORE_OPTIONS_ENGINES_SMILE_SWEEP_HOLDING_CURVE_H_
#define CORE_OPTIONS_ENGINES_SMILE_SWEEP_HOLDING_CURVE_H_

#include <optional>

#include "core/kernels/panels/panel_sum.h"
#include "core/options/engines/smile/sweep/smile_nodes.h"
#include "core/options/engines/smile/sweep/smile_sweep.h"
#include "core/options/option_problem.h"

namespace kerneltd {

// The value of holding on against the spot, at one time and variance. All is in strikes.
//
// An American sweep errs beside the exercise boundary by a tenth of a step's income, which is of
// first order in the step. That error has one shape, whatever the market, and is taken out here.
class HoldingCurve {
 public:
  struct Point {
    // Where an American option is exercised, it is the payoff.
    Jet holding;
    // Theta is theta_scale times the sum of theta_shift and the kernels' own theta.
    double theta_scale = 1;
    double theta_shift = 0;
  };

  // The first two must outlive this.
  HoldingCurve(const OptionProblem& problem, const SmileHolding& holding, double variance);

  // At a positive spot.
  Point At(double spot) const;
  double NodeSpot(size_t node) const { return kernels_.NodeSpot(node); }

 private:
  // How far the kernels are above the payoff's line.
  double Excess(double spot, double value) const { return value - sign_ * (spot - 1); }
  // What jumps out of the exercise region are expected to add to that in a step.
  double JumpGain(double spot) const;

  SmileSection kernels_;
  double sign_;
  const std::optional<Jumps>& jumps_;
  double step_;
  // Of exercise, over the step.
  PriceLine income_;
};

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_SMILE_SWEEP_HOLDING_CURVE_H_
