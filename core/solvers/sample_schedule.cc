#include "core/solvers/sample_schedule.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>

#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// The earlier runs add a third to the work in search of a tolerance, and a seventh otherwise.
constexpr uint64_t kSearchingGrowth = 4;
constexpr uint64_t kFallbackGrowth = 8;
// Apart from every stream that the runs draw from.
constexpr uint64_t kMeasuringStream = uint64_t{1} << 40;

std::vector<uint64_t> StageSamples(uint64_t fewest, uint64_t most, uint64_t growth) {
  std::vector<uint64_t> sizes = {most};
  while (sizes.back() / growth >= fewest) sizes.push_back(sizes.back() / growth);
  std::ranges::reverse(sizes);
  return sizes;
}

// The estimate cannot fall below its own quadrature's error, which must keep up with the samples.
AccuracyEffort EffortFor(uint64_t samples) {
  AccuracyEffort effort;
  while (effort.nodes < 1024 && effort.nodes * effort.nodes * 16 < samples) effort.nodes *= 2;
  return effort;
}

}  // namespace

absl::StatusOr<Solution> FollowSampleSchedule(const Process& process, const SolverOptions& options,
                                              const SampleSchedule& stages,
                                              const TrainingContext& context, StageRun run) {
  const bool searching = options.tolerance || !options.samples;
  const std::vector<uint64_t> sizes =
      StageSamples(stages.fewest_samples, options.samples.value_or(stages.default_samples),
                   searching || stages.resumes ? kSearchingGrowth : kFallbackGrowth);
  const double total =
      stages.resumes ? sizes.back() : std::accumulate(sizes.begin(), sizes.end(), 0.0);
  const RandomStream random = RandomStream(options.seed).Substream(kMeasuringStream);
  ProgressMonitor monitor(context, total * process.shape().horizon.value_or(1));
  Solution solution{.summary = {.options = options}};
  TrainingSummary& summary = solution.summary;

  const auto run_stage = [&](uint64_t samples) -> absl::Status {
    KTD_ASSIGN_OR_RETURN(std::vector<KernelExpansion> continuation, run(samples, monitor));
    KTD_ASSIGN_OR_RETURN(
        const Accuracy accuracy,
        stages.measure
            ? stages.measure(continuation, EffortFor(samples), random, monitor)
            : MeasureAccuracy(process, continuation, EffortFor(samples), random, monitor));
    if (!std::isfinite(accuracy.error)) {
      return absl::FailedPreconditionError("training diverged: the values are not finite");
    }
    solution.model.continuation = std::move(continuation);
    summary.error_estimate = accuracy.error;
    monitor.set_error_estimate(accuracy.error);
    summary.options.samples = samples;
    summary.options.tolerance = options.tolerance.value_or(kDefaultTolerance * accuracy.value_size);
    summary.termination = accuracy.error <= *summary.options.tolerance ? Termination::kConverged
                                                                       : Termination::kSamplesUsed;
    return absl::OkStatus();
  };

  for (const uint64_t samples : sizes) {
    const absl::Status status = run_stage(samples);
    if (status == TooFewSamples()) continue;
    if (absl::IsAborted(status)) {
      summary.termination = Termination::kTimeLimit;
      break;
    }
    KTD_RETURN_IF_ERROR(status);
    if (searching && summary.termination == Termination::kConverged) break;
    monitor.set_optional(true);
  }
  return solution;
}

}  // namespace kerneltd
