#include "core/solvers/least_squares/sweep_pass.h"

#include <algorithm>
#include <optional>

#include "absl/strings/str_cat.h"
#include "core/solvers/accuracy/free_paths.h"
#include "core/solvers/least_squares/step_fitter.h"
#include "core/solvers/least_squares/step_targets.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// A model holds an output for each step, level and action. This many take about a gigabyte.
constexpr double kMostOutputsInAll = 2e6;

// Step 0 is the one asked about most, and no earlier step averages its noise away. It gets more
// nodes wherever that adds little time: beside many other steps, or in a small sweep.
constexpr int kFirstStepEffort = 4;
constexpr size_t kFewNodes = 256;
// Step 0 has the smoothest values, so what its fit absorbs is all noise. At later steps much of it
// is not, and more smoothing would blur kinks and the corners of the region.
constexpr double kFirstStepSmoothing = 1;
constexpr double kLaterSmoothing = 0.25;
// When the time is up and there is no whole model yet, the steps that are left make do with these.
constexpr size_t kHurriedStates = 512;
constexpr size_t kHurriedNodes = 16;

}  // namespace

absl::Status CheckSweepOptions(const Process::Shape& shape, const SolverOptions& options) {
  if (options.step_size) {
    return absl::InvalidArgumentError(
        "solver.step_size is not for METHOD_LEAST_SQUARES_TD, which solves each step outright");
  }
  if (options.bandwidth && options.bandwidth->decay != 0) {
    return absl::InvalidArgumentError(
        absl::StrCat("solver.bandwidth.decay is ", options.bandwidth->decay,
                     ", but must be 0 for METHOD_LEAST_SQUARES_TD, whose kernels are fixed"));
  }
  if (options.sampling == Sampling::kPaths) {
    return absl::InvalidArgumentError(
        "solver.sampling is SAMPLING_PATHS, but METHOD_LEAST_SQUARES_TD spreads the states of each "
        "step over the region");
  }
  const double outputs = *shape.horizon * static_cast<double>(shape.output_count());
  if (outputs > kMostOutputsInAll) {
    return absl::InvalidArgumentError(
        absl::StrCat("the horizon times the actions times the combinations of integer values is ",
                     outputs, ", but METHOD_LEAST_SQUARES_TD allows at most ", kMostOutputsInAll));
  }
  return absl::OkStatus();
}

SolverOptions WithSweepDefaults(SolverOptions options) {
  options.method = Method::kLeastSquaresTd;
  options.kernel = options.kernel.value_or(KernelShape::kMultiquadric);
  options.sampling = Sampling::kRegion;
  return options;
}

absl::StatusOr<std::vector<KernelExpansion>> RegressBackward(const Process& process,
                                                             const SolverOptions& options,
                                                             const SweepSize& size,
                                                             const RandomStream& random,
                                                             ProgressMonitor& monitor) {
  const Process::Shape& shape = process.shape();
  std::vector<Columns> paths(*shape.horizon);
  if (size.paths > 0) {
    KTD_ASSIGN_OR_RETURN(paths,
                         FreePaths(process, size.paths, random.Substream(paths.size()), monitor));
  }
  StepFitter fitter(options, size);
  std::vector<KernelExpansion> continuation(*shape.horizon);
  std::optional<ExpansionEvaluator> next;
  for (int step = *shape.horizon - 1; step >= 0; --step) {
    const RandomStream draws = random.Substream(step);
    SweepSize effort = size;
    if (step == 0 && (*shape.horizon >= 2 * kFirstStepEffort || size.nodes <= kFewNodes)) {
      effort.nodes *= kFirstStepEffort;
    }
    if (monitor.out_of_time()) {
      effort.states = std::min(size.states, kHurriedStates);
      effort.nodes = std::min(size.nodes, kHurriedNodes);
    }
    KTD_ASSIGN_OR_RETURN(const StepTargets sample,
                         SampleTargets(process, step, paths[step], next ? &*next : nullptr, effort,
                                       draws.Substream(0), monitor));
    if (size.smooth) fitter.set_smoothing(step == 0 ? kFirstStepSmoothing : kLaterSmoothing);
    KTD_ASSIGN_OR_RETURN(continuation[step], fitter.Fit(sample, next ? &next->expansion() : nullptr,
                                                        draws.Substream(1), monitor));
    next.emplace(continuation[step], size.precision);
  }
  return continuation;
}

}  // namespace kerneltd
