#include "core/solvers/duality/bounded_sweep.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/solvers/duality/step_evaluators.h"
#include "core/solvers/least_squares/sweep_pass.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// Enough for a standard error that can be trusted.
constexpr size_t kFirstBatches = 24;
// The quadrature's noise widens the gap between the bounds, and more paths cannot narrow that.
constexpr size_t kLeastNodes = 64;
// More gain little for their cost, and take much memory.
constexpr size_t kMostNodes = 512;
// When the time is up and there is no interval yet.
constexpr size_t kHurriedNodes = 16;
// Samples for the bounds, over those of the last sweep.
constexpr double kBoundsShare = 2;
// More paths are wasted once their noise is this small beside the gap.
constexpr double kNegligibleNoise = 0.2;
// Aims a little past the goal, so that it is seldom approached in many small rounds.
constexpr double kSurplus = 1.15;
// The most that quadrupling a sweep's samples has been seen to narrow its first interval.
constexpr double kBestGain = 3;

// How many batches in all would meet the tolerance. Infinite if the gap alone is too wide.
double BatchesNeeded(const StoppingBounds& bounds, std::optional<double> tolerance) {
  const BoundsEstimate estimate = bounds.estimate();
  const double room = 2 * tolerance.value_or(0) - (estimate.upper - estimate.lower);
  const double noise = estimate.lower_margin + estimate.upper_margin;
  if (!(room > 0)) return kInfinity;
  return static_cast<double>(bounds.batches()) * (noise / room) * (noise / room);
}

bool Meets(const BoundsEstimate& estimate, const BoundsGoal& goal) {
  return goal.tolerance && estimate.interval().width() <= 2 * *goal.tolerance;
}

// Follows more paths while `samples` a step may meet the goal or, if `last`, still get closer to
// it.
absl::StatusOr<BoundsEstimate> Bound(const Process& process,
                                     const std::vector<KernelExpansion>& continuation,
                                     const SweepSize& size, const BoundsGoal& goal, double samples,
                                     bool last, const RandomStream& random,
                                     ProgressMonitor& monitor) {
  const StepEvaluators model(continuation, size.precision);
  const size_t nodes =
      monitor.out_of_time() ? kHurriedNodes : std::clamp(size.nodes, kLeastNodes, kMostNodes);
  StoppingBounds bounds(process, model, goal.start, goal.tilts, nodes, random);
  KTD_RETURN_IF_ERROR(bounds.AddBatches(kFirstBatches, monitor));
  monitor.set_optional(true);
  const double affordable = samples / static_cast<double>(nodes * StoppingBounds::kBatchPaths);
  for (;;) {
    const BoundsEstimate estimate = bounds.estimate();
    if (!std::isfinite(estimate.interval().width())) {
      return absl::FailedPreconditionError("training diverged: the bounds are not finite");
    }
    monitor.set_error_estimate(estimate.interval().width() / 2);
    const auto batches = static_cast<double>(bounds.batches());
    const double needed = BatchesNeeded(bounds, goal.tolerance);
    const bool noisy = estimate.lower_margin + estimate.upper_margin >
                       kNegligibleNoise * (estimate.upper - estimate.lower);
    const bool worthwhile = needed <= affordable || (last && noisy);
    if (Meets(estimate, goal) || !worthwhile || batches + 1 > affordable) return estimate;
    const double target = std::min({kSurplus * needed, affordable, 4 * batches});
    const absl::Status status =
        bounds.AddBatches(static_cast<size_t>(std::ceil(target - batches)), monitor);
    if (absl::IsAborted(status)) return bounds.estimate();
    KTD_RETURN_IF_ERROR(status);
  }
}

absl::StatusOr<BoundedModel> SweepAndBound(const Process& process, const SolverOptions& options,
                                           const BoundsGoal& goal, uint64_t samples,
                                           ProgressMonitor& monitor) {
  const RandomStream random = RandomStream(options.seed).Substream(samples);
  BoundedModel result{.size = SweepSize::For(process.shape(), samples)};
  result.size.smooth = true;
  result.size.most_usual_value = goal.most_usual_value;
  KTD_ASSIGN_OR_RETURN(result.continuation, RegressBackward(process, options, result.size,
                                                            random.Substream(0), monitor));
  // The next sweep would about halve the paths needed, so it pays once they cost twice as much.
  const bool last = samples == goal.samples;
  const double for_bounds = kBoundsShare * static_cast<double>(NextSamples(samples, goal.samples));
  KTD_ASSIGN_OR_RETURN(result.bounds, Bound(process, result.continuation, result.size, goal,
                                            for_bounds, last, random.Substream(1), monitor));
  return result;
}

}  // namespace

absl::StatusOr<BoundedModel> SweepWithBounds(const Process& process, const SolverOptions& options,
                                             const BoundsGoal& goal, ProgressMonitor& monitor) {
  uint64_t samples = FirstSamples(process.shape(), goal.samples);
  KTD_ASSIGN_OR_RETURN(BoundedModel best, SweepAndBound(process, options, goal, samples, monitor));
  while (!Meets(best.bounds, goal) && samples < goal.samples && !monitor.out_of_time()) {
    samples = NextSamples(samples, goal.samples);
    // Skip a size that cannot meet the goal even with nine times the first paths.
    if (best.bounds.interval().width() > 2 * goal.tolerance.value_or(0) * 3 * kBestGain) {
      samples = NextSamples(samples, goal.samples);
    }
    absl::StatusOr<BoundedModel> next = SweepAndBound(process, options, goal, samples, monitor);
    if (absl::IsAborted(next.status())) break;
    KTD_ASSIGN_OR_RETURN(best, std::move(next));
  }
  return best;
}

absl::StatusOr<BoundsEstimate> BoundModel(const Process& process,
                                          const std::vector<KernelExpansion>& continuation,
                                          const BoundsGoal& goal, uint64_t seed,
                                          ProgressMonitor& monitor) {
  // The model's own error, and not the quadrature's, sets these bounds apart.
  const SweepSize size = {.nodes = kLeastNodes};
  return Bound(process, continuation, size, goal, static_cast<double>(goal.samples), true,
               RandomStream(seed).Substream(goal.samples).Substream(1), monitor);
}

}  // namespace kerneltd
