#include "core/options/engines/smile/sweep/holding_curve.h"

#include <algorithm>
#include <cmath>

#include "core/options/engines/smile/sweep/mode_shares.h"
#include "core/support/normal.h"

// Let z be the distance from the boundary, in deviations of a step, and measure the value's excess
// over the payoff in a step's income. The true excess is then z^2. The sweep's is the fixed point
// of
//
//   G(z) = E |G(z + N)| - 1,   for a standard normal N,
//
// which is z^2 - R(z) for positive z. So the sweep's excess gives z, and z the true excess.

namespace kerneltd {
namespace {

// R(0). An excess below its negative is in the exercise region.
constexpr double kShortfallAtBoundary = 0.2685;
// Past this excess R is below 2e-5.
constexpr double kLayerTop = 12;

struct Shortfall {
  double value;
  double slope;
  double curvature;
};

// A fit to R, within 6e-4.
Shortfall ShortfallAt(double z) {
  constexpr double kFall = 0.7474;
  constexpr double kDecay = 1.428;
  constexpr double kSquareDecay = 0.4517;
  const double envelope = kShortfallAtBoundary * std::exp(-z * (kDecay + kSquareDecay * z));
  const double rate = kDecay + 2 * kSquareDecay * z;
  const double line = 1 - kFall * z;
  return {envelope * line, -envelope * (kFall + rate * line),
          envelope * (2 * kFall * rate + (rate * rate - 2 * kSquareDecay) * line)};
}

// Solves G(z) = excess. G is convex, so Newton's method closes in from above.
double DistanceOf(double excess) {
  double z = std::sqrt(excess + kShortfallAtBoundary);
  for (double step = 1; step > 1e-7; z -= step) {
    const Shortfall shortfall = ShortfallAt(z);
    step = (z * z - shortfall.value - excess) / (2 * z - shortfall.slope);
  }
  return z;
}

}  // namespace

HoldingCurve::HoldingCurve(const OptionProblem& problem, const SmileHolding& holding,
                           double variance)
    : kernels_(*holding.nodes, holding.value, variance,
               ModeShares(problem.market.assets[0], holding, variance)),
      sign_(problem.contract.sign()),
      jumps_(problem.market.assets[0].jumps),
      step_(holding.first_step) {
  if (step_ == 0) return;
  const LognormalStep rates = problem.market.RatesAfter(0, holding.time);
  income_ = {-sign_ * rates.interest * step_, sign_ * rates.payout * step_};
}

// By the trapezoid rule. It only scales a small correction.
double HoldingCurve::JumpGain(double spot) const {
  constexpr int kNodesEachSide = 5;
  constexpr double kSpacing = 0.7;
  double mean = 0;
  for (int node = -kNodesEachSide; node <= kNodesEachSide; ++node) {
    const double landing =
        spot * std::exp(jumps_->log_mean + node * kSpacing * jumps_->log_deviation);
    mean += kSpacing * NormalDensity(node * kSpacing) *
            std::max(Excess(landing, kernels_.At(landing).value), 0.0);
  }
  return jumps_->intensity * step_ * mean;
}

HoldingCurve::Point HoldingCurve::At(double spot) const {
  const Jet jet = kernels_.At(spot);
  if (step_ == 0) return {jet};
  const Jet payoff = {sign_ * (spot - 1), sign_ * spot, 0};
  const double excess = Excess(spot, jet.value);
  double unit = std::max(AtSpot(income_, spot), 0.0);
  const auto is_exercised = [&] { return excess <= -kShortfallAtBoundary * unit; };
  const auto is_beyond = [&] { return excess >= kLayerTop * unit; };
  if (jumps_ && !is_exercised() && !is_beyond()) unit = std::max(unit - JumpGain(spot), 0.0);
  if (is_exercised()) return {payoff, 0};
  if (is_beyond()) return {jet};

  const double z = DistanceOf(excess / unit);
  const Shortfall shortfall = ShortfallAt(z);
  // The first two derivatives of z^2 with respect to G.
  const double per_distance = 2 * z - shortfall.slope;
  const double gain = 2 * z / per_distance;
  const double bend = (2 - gain * (2 - shortfall.curvature)) / (per_distance * per_distance);
  const double slope = jet.slope - payoff.slope;
  return {{payoff.value + unit * z * z, payoff.slope + gain * slope,
           gain * jet.convexity + bend * slope * slope / unit},
          gain,
          -0.5 * shortfall.curvature * unit / step_};
}

}  // namespace kerneltd
