#include "core/solvers/backward_sweep.h"

#include <algorithm>
#include <utility>

#include "core/solvers/accuracy.h"
#include "core/solvers/pacer.h"
#include "core/solvers/sweep_pass.h"
#include "core/solvers/sweep_size.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// As a share of the values' size.
constexpr double kDefaultTolerance = 1e-4;
// The default samples are a count that takes about this long, so that results are reproducible.
constexpr double kDefaultSeconds = 10;
// All the sweeps and their measurements, over the last sweep alone.
constexpr double kRefinementOverhead = 1.7;

// A rough cost of one transition of a formula problem, and of valuing its outcome.
double SecondsPerSample(const Process::Shape& shape) {
  return 1e-9 * static_cast<double>(50 + 5 * shape.state_size + 10 * shape.action_count);
}

uint64_t SampleLimit(const Process::Shape& shape, const SolverOptions& options,
                     double seconds_per_sample) {
  const double affordable =
      kDefaultSeconds / (kRefinementOverhead * seconds_per_sample * *shape.horizon);
  return std::min(options.samples.value_or(static_cast<uint64_t>(affordable) + 1),
                  MostSamples(shape));
}

struct MeasuredSweep {
  std::vector<KernelExpansion> continuation;
  Accuracy accuracy;
};

absl::StatusOr<MeasuredSweep> SweepAndMeasure(const Process& process, const SolverOptions& options,
                                              uint64_t samples, Pacer& pacer) {
  const SweepSize size = SweepSize::For(process.shape(), samples);
  const RandomStream random = RandomStream(options.seed).Substream(samples);
  MeasuredSweep sweep;
  KTD_ASSIGN_OR_RETURN(sweep.continuation,
                       RegressBackward(process, options, size, random.Substream(0), pacer));
  KTD_ASSIGN_OR_RETURN(sweep.accuracy,
                       MeasureSweep(process, sweep.continuation, size, random.Substream(1), pacer));
  return sweep;
}

}  // namespace

absl::StatusOr<TrainingCost> PlanBackwardSweep(const Process::Shape& shape,
                                               const SolverOptions& options) {
  KTD_RETURN_IF_ERROR(CheckSweepOptions(shape, options));
  return SweepCost(shape, SampleLimit(shape, options, SecondsPerSample(shape)),
                   kRefinementOverhead * SecondsPerSample(shape));
}

absl::StatusOr<Solution> SolveByBackwardSweep(const Process& process, const SolverOptions& options,
                                              const TrainingContext& context) {
  const Process::Shape& shape = process.shape();
  const uint64_t limit = SampleLimit(shape, options, std::max(SecondsPerSample(shape), 1e-9 * process.StepNanoseconds()));
  Pacer pacer(context, kRefinementOverhead * static_cast<double>(limit) * *shape.horizon);
  Solution best{.summary = {.options = WithSweepDefaults(options)}};
  TrainingSummary& summary = best.summary;
  summary.options.samples = limit;
  for (uint64_t samples = FirstSamples(shape, limit);; samples = NextSamples(samples, limit)) {
    absl::StatusOr<MeasuredSweep> sweep = SweepAndMeasure(process, summary.options, samples, pacer);
    if (absl::IsAborted(sweep.status())) {
      summary.termination = Termination::kTimeLimit;
      return best;
    }
    KTD_RETURN_IF_ERROR(sweep.status());
    best.model.continuation = std::move(sweep->continuation);
    summary.error_estimate = sweep->accuracy.error;
    pacer.set_error_estimate(summary.error_estimate);
    pacer.set_optional(true);
    // Samples that were asked for, with no tolerance, are all used.
    if (!options.tolerance && !options.samples) {
      summary.options.tolerance = kDefaultTolerance * sweep->accuracy.value_size;
    }
    if (summary.error_estimate <= summary.options.tolerance.value_or(-1)) return best;
    if (samples == limit || pacer.out_of_time()) {
      summary.termination = pacer.out_of_time() ? Termination::kTimeLimit : Termination::kSamplesUsed;
      return best;
    }
  }
}

}  // namespace kerneltd
