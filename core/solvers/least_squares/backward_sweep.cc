#include "core/solvers/least_squares/backward_sweep.h"

#include <algorithm>

#include "core/solvers/least_squares/sweep_pass.h"
#include "core/solvers/least_squares/sweep_size.h"
#include "core/solvers/progress_monitor.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// The default samples are a count that takes about this long, so that results are reproducible.
constexpr double kDefaultSeconds = 10;
// All the sweeps and their measurements, over the last sweep alone.
constexpr double kRefinementOverhead = 1.7;
// Keeps the paths of a long horizon to 64 MB.
constexpr size_t kMostPathNumbers = 1 << 23;

// A rough cost of one transition of a formula problem, and of valuing its outcome.
double SecondsPerSample(const Process::Shape& shape) {
  return 1e-9 * static_cast<double>(70 + 5 * shape.state_size + 10 * shape.action_count);
}

uint64_t DefaultSamples(const Process::Shape& shape, double seconds_per_sample) {
  const double affordable =
      kDefaultSeconds / (kRefinementOverhead * seconds_per_sample * *shape.horizon);
  return std::min(static_cast<uint64_t>(affordable) + 1, MostSamples(shape));
}

SweepSize SizeOf(const Process::Shape& shape, uint64_t samples) {
  SweepSize size = SweepSize::For(shape, samples);
  if (shape.feature_count == 1) return size;
  // Its features are plain variables, which were not chosen to make the values simple.
  size.centres = std::min(size.centres * 3 / 2, SweepSize::kMostCentres);
  // A formula problem spreads each variable on its own, so with several most of its states are
  // where no path goes. Paths know better, unless they depend on the choice of actions.
  if (shape.action_count == 1) {
    size.paths = std::min(size.states, kMostPathNumbers / (shape.state_size * *shape.horizon));
  }
  return size;
}

}  // namespace

absl::StatusOr<TrainingCost> PlanBackwardSweep(const Process::Shape& shape,
                                               const SolverOptions& options) {
  KTD_RETURN_IF_ERROR(CheckSweepOptions(shape, options));
  const uint64_t samples = options.samples.value_or(DefaultSamples(shape, SecondsPerSample(shape)));
  TrainingCost cost = SweepCost(shape, samples, kRefinementOverhead * SecondsPerSample(shape));
  cost.peak_bytes +=
      sizeof(double) * SizeOf(shape, samples).paths * shape.state_size * *shape.horizon;
  return cost;
}

absl::StatusOr<Solution> SolveByBackwardSweep(const Process& process, const SolverOptions& options,
                                              const TrainingContext& context,
                                              const AccuracyMeasure& measure) {
  const Process::Shape& shape = process.shape();
  const SolverOptions filled = WithSweepDefaults(options);
  const double seconds = std::max(SecondsPerSample(shape), 1e-9 * process.StepNanoseconds());
  const SampleSchedule stages = {.fewest_samples = FirstSamples(shape, MostSamples(shape)),
                                 .default_samples = DefaultSamples(shape, seconds),
                                 .measure = measure};
  bool hurried = false;
  const auto sweep = [&](uint64_t samples, ProgressMonitor& monitor) {
    auto continuation = RegressBackward(process, filled, SizeOf(shape, samples),
                                        RandomStream(options.seed).Substream(samples), monitor);
    hurried = monitor.out_of_time();
    return continuation;
  };
  KTD_ASSIGN_OR_RETURN(Solution solution,
                       FollowSampleSchedule(process, filled, stages, context, sweep));
  if (hurried) solution.summary.termination = Termination::kTimeLimit;
  return solution;
}

}  // namespace kerneltd
