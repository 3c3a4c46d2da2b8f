#ifndef CORE_OPTIONS_ENGINES_SMILE_REFINED_SWEEP_H_
#define CORE_OPTIONS_ENGINES_SMILE_REFINED_SWEEP_H_

#include <cstddef>
#include <memory>
#include <span>

#include "absl/status/statusor.h"
#include "core/options/engines/coverage.h"
#include "core/options/engines/smile/sweep/smile_sweep.h"

namespace kerneltd {

// What a solve is for.
struct SmileGoal {
  Coverage coverage;
  // In the units of ErrorUnit.
  double tolerance = 0;
};

// What an error at this spot is a share of, both in strikes. It is the strike, but for a call at
// over twice the strike and twice today's spot, where it is the spot: that call is a put with the
// two swapped.
double ErrorUnit(const OptionProblem& problem, double spot);

// The resolutions that refinement goes through, coarsest first.
std::span<const SmileResolution> SmileResolutions(const Asset& asset);

// A sweep, with a coarser one, from whose difference its error is estimated. Immutable. The problem
// must outlive it.
class RefinedSweep {
 public:
  // Refines until the error at the focus is within the goal's tolerance. If no resolution gets
  // there, it gives the finest that is stable, whose error() says so. It fails as
  // CheckTotalVariance does, or with OUT_OF_RANGE if no two sweeps agree at all. CANCELLED if it is
  // Interrupted.
  static absl::StatusOr<RefinedSweep> Solve(const OptionProblem& problem, const SmileFocus& focus,
                                            const SmileGoal& goal, bool keeps_dates);

  // Both sweeps start at the focus.
  RefinedSweep(const OptionProblem& problem, const SmileFocus& focus, const SmileGoal& goal,
               std::shared_ptr<const SmileSweep> coarse, std::shared_ptr<const SmileSweep> fine);

  const SmileSweep& coarse() const { return *coarse_; }
  const SmileSweep& fine() const { return *fine_; }
  // In the units of ErrorUnit. It is above the tolerance, too, if the goal covers Greeks and they
  // have not settled.
  double error() const { return error_; }
  // At another focus, for which `holding` is the fine sweep's. Infinite if its variances are off
  // the grid, or its time is too near an event for the grid's tick.
  double ErrorAt(const SmileFocus& focus, const SmileHolding& holding) const;
  size_t bytes() const { return coarse_->bytes() + fine_->bytes(); }

 private:
  const OptionProblem* problem_;
  SmileGoal goal_;
  std::shared_ptr<const SmileSweep> coarse_;
  std::shared_ptr<const SmileSweep> fine_;
  double error_;
};

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_SMILE_REFINED_SWEEP_H_
