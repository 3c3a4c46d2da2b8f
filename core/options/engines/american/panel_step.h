#ifndef CORE_OPTIONS_ENGINES_AMERICAN_PANEL_STEP_H_
#define CORE_OPTIONS_ENGINES_AMERICAN_PANEL_STEP_H_

#include "core/kernels/gap/edge_panel.h"
#include "core/options/contract.h"
#include "core/options/engines/american/values/time_value.h"

namespace kerneltd {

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
  // Sets the end and the error from the edges as they are.
  void Finish(const TimeValue& value);
  void AddWork(const TimeValue& value, int rounds);

  const PanelGoal goal_;
  EdgePanel panel_;
  // Of the log price, over the panel.
  const double deviation_;
  // Few paths stop within a short panel that is far from where they start, so its error counts
  // less.
  const double exposure_;
  // Newton's method may leave nothing of use where an edge jumps.
  std::array<EdgeCurve, kMostEdges> guesses_;
  TimeValue end_;
  double error_ = 0;
  double work_ = 0;
};

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_AMERICAN_PANEL_STEP_H_
