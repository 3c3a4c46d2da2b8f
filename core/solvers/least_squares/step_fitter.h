#ifndef CORE_SOLVERS_LEAST_SQUARES_STEP_FITTER_H_
#define CORE_SOLVERS_LEAST_SQUARES_STEP_FITTER_H_

#include <cstddef>
#include <optional>

#include "absl/status/statusor.h"
#include "core/kernels/kernel_expansion.h"
#include "core/sampling/random_stream.h"
#include "core/solvers/least_squares/step_targets.h"
#include "core/solvers/least_squares/sweep_size.h"
#include "core/solvers/progress_monitor.h"
#include "core/solvers/training.h"

namespace kerneltd {

// Fits the steps of one backward sweep in turn. Neighbouring steps want similar bases, so it tunes
// the basis as it goes: now and then it tries one change, and keeps it if the fit is closer.
class StepFitter {
 public:
  // `options` have a kernel, and outlive this.
  StepFitter(const SolverOptions& options, const SweepSize& size);

  // For the fits that follow, as in KernelRegression::FitSmoothly. At first there is none.
  void set_smoothing(double smoothing) { smoothing_ = smoothing; }

  // `later` is the fit of the step after this one, or null at the last step.
  absl::StatusOr<KernelExpansion> Fit(const StepTargets& sample, const KernelExpansion* later,
                                      const RandomStream& random, ProgressMonitor& monitor);

  // A step that is no part of a sweep, under the metric of a similar function. No choice rests on
  // the weights of a fit, which rounding moves, so every CPU comes to the same basis.
  absl::StatusOr<KernelExpansion> FitAlone(const StepTargets& sample, const KernelExpansion& guide,
                                           const RandomStream& random, ProgressMonitor& monitor);

 private:
  struct Tuning {
    double anisotropy = 0;
    double bandwidth_factor = 0;
    int trend_degree = 1;
  };
  struct Candidate {
    KernelExpansion expansion;
    double squared_error = 0;
  };

  // The tuning under the next change that applies. Absent if a whole round of them has failed.
  std::optional<Tuning> NextTrial(const Columns& features);
  // With no `guide`, the best fit so far shapes each trial's metric.
  absl::StatusOr<KernelExpansion> Improve(Candidate best, int trials, const StepTargets& sample,
                                          const KernelExpansion* guide, const RandomStream& random,
                                          ProgressMonitor& monitor);
  absl::StatusOr<Candidate> Try(const Tuning& tuning, const StepTargets& sample,
                                const KernelExpansion* guide, const RandomStream& random,
                                ProgressMonitor& monitor) const;

  const SolverOptions& options_;
  SweepSize size_;
  double ridge_;
  double smoothing_ = 0;
  Tuning tuning_;
  int change_ = 0;
  int failures_ = 0;
  // Steps to go before trials resume, and how many the next pause will last.
  int rest_ = 0;
  int next_rest_ = 2;
};

}  // namespace kerneltd

#endif  // CORE_SOLVERS_LEAST_SQUARES_STEP_FITTER_H_
