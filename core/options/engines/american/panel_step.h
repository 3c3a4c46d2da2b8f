#ifndef CORE_OPTIONS_ENGINES_AMERICAN_PANEL_STEP_H_
#define CORE_OPTIONS_ENGINES_AMERICAN_PANEL_STEP_H_

#include "core/kernels/gap/edge_panel.h"
#include "core/options/contract.h"
#include "core/options/engines/american/time_value.h"

namespace kerneltd {

// A call's error is in proportion to the spot. It is measured for spots up to this many strikes.
inline constexpr double kHighestMeasuredSpot = 4;

struct PanelGoal {
  Right right = Right::kPut;
  Diffusion diffusion;
  // The log prices at which exercise pays and earns a positive carry.
  Interval exercisable;
  double years = 0;
  // The variance from the panel's end until its kernels are read.
  double variance_ahead = 0;
  double tolerance = 0;
};

// One attempt to follow the edges of the exercise region back over a panel of time.
class PanelStep {
 public:
  // Solves it. `value` has some edge.
  PanelStep(const TimeValue& value, const PanelGoal& goal);

  // What the panel adds to the error of a price, in strikes. Infinite if it failed.
  double error() const { return error_; }
  // The evaluations of a vector of kernels that it took, roughly.
  double work() const { return work_; }
  // The share of the panel to try instead: up to where the edges are roughest.
  double SmoothShare() const;

  // The time value at the panel's end.
  TimeValue End() && { return std::move(end_); }

 private:
  void Guess(const TimeValue& value, int edge);
  void Solve(const TimeValue& value, double tolerance);
  void Measure(const TimeValue& value);
  void AddWork(const TimeValue& value, int rounds);
  double ErrorAt(const TimeValue& value, int edge) const;
  double ErrorAtEnd(int edge) const;
  void Cross(const TimeValue& value);
  double Last(int edge) const { return panel_.edges[edge].log_prices[panel_.rules->node_count - 1]; }

  const PanelGoal goal_;
  EdgePanel panel_;
  // Newton's method may leave nothing of use where an edge jumps.
  std::array<EdgeCurve, kMostEdges> guesses_;
  TimeValue end_;
  // About the most that the chance can be for a path to stop in this panel.
  double exposure_ = 1;
  double error_ = 0;
  double work_ = 0;
};

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_AMERICAN_PANEL_STEP_H_
