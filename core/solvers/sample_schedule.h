#ifndef CORE_SOLVERS_SAMPLE_SCHEDULE_H_
#define CORE_SOLVERS_SAMPLE_SCHEDULE_H_

#include <cmath>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/kernels/kernel_expansion.h"
#include "core/mdp/process.h"
#include "core/solvers/accuracy/accuracy.h"
#include "core/solvers/progress_monitor.h"
#include "core/solvers/training.h"

namespace kerneltd {

// As a share of the size of the values.
inline constexpr double kDefaultTolerance = 1e-4;

inline double At(const PowerLaw& law, uint64_t iteration) {
  return law.initial * std::pow(static_cast<double>(iteration), -law.decay);
}

// Learns a model with this many samples, per step if there is a horizon, and counts
// them on the monitor.
using StageRun = absl::FunctionRef<absl::StatusOr<std::vector<KernelExpansion>>(
    uint64_t samples, ProgressMonitor& monitor)>;

// What a run, other than the last, returns if it has no model but a larger one may.
inline absl::Status TooFewSamples() { return absl::UnavailableError("too few samples"); }

// Measures a model on fresh samples where it will be asked.
using AccuracyMeasure = std::function<absl::StatusOr<Accuracy>(
    std::span<const KernelExpansion> continuation, const AccuracyEffort& effort,
    const RandomStream& random, ProgressMonitor& monitor)>;

struct SampleSchedule {
  // The least that is worth a run.
  uint64_t fewest_samples = 1;
  // The most, unless the options say otherwise.
  uint64_t default_samples = 1;
  // Whether each run goes on from the one before, instead of starting again.
  bool resumes = false;
  // If empty, models are measured at the states that the process spreads.
  AccuracyMeasure measure;
};

// Runs with ever more samples and measures each model, until its error is within the tolerance, the
// samples are used or the time is up. If the options give samples and no tolerance, all are used,
// and the smaller runs only leave something to fall back on. `options` go into the summary.
absl::StatusOr<Solution> FollowSampleSchedule(const Process& process, const SolverOptions& options,
                                              const SampleSchedule& stages,
                                              const TrainingContext& context, StageRun run);

}  // namespace kerneltd

#endif  // CORE_SOLVERS_SAMPLE_SCHEDULE_H_
