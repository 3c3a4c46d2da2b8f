#include "core/solvers/online_td/online_td.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/solvers/online_td/schedule.h"
#include "core/solvers/online_td/step_run.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// The least that a function needs: a lattice's margins on each axis, or a dictionary.
constexpr double kFewestNodesPerAxis = 32;
// Each batch costs a solve for every output.
constexpr double kMostDictionaryOutputs = 256;
// A dictionary errs by more than a quadrature of this size, and each node costs all its kernels.
constexpr size_t kMostDictionaryNodes = 64;

// All the runs together, when the options give no number of samples.
constexpr double kDefaultSeconds = 8;
constexpr uint64_t kFewestSamples = 1 << 11;
// Sobol points repeat after this many.
constexpr uint64_t kMostSamples = uint64_t{1} << 32;

double FunctionCount(const Process::Shape& shape) {
  return shape.output_count() * shape.horizon.value_or(1);
}

// Measured on one AVX-512 core.
double UpdateSeconds(const Process::Shape& shape, const SolverOptions& options) {
  const double drawing = 15.0 * (shape.state_size + shape.noise_size);
  if (!UsesLattice(shape, options)) {
    const double outputs = shape.output_count();
    return 1e-9 *
           (drawing + (DefersProjection(options) ? 130 + 15.0 * shape.feature_count + 30 * outputs
                                                 : 1400 + 250 * outputs));
  }
  const double per_sum = shape.feature_count == 1 ? 8
                         : options.bandwidth      ? 80
                                                  : 20 + (shape.noise_size == 0 ? 15 : 0);
  return 1e-9 * (drawing + 40 + per_sum * (4 + shape.action_count));
}

uint64_t DefaultSamples(const Process::Shape& shape, const SolverOptions& options) {
  const double affordable = (shape.horizon ? 0.75 : 1) * kDefaultSeconds /
                            (UpdateSeconds(shape, options) * shape.horizon.value_or(1));
  return std::bit_floor(static_cast<uint64_t>(std::max(affordable, 1024.0)));
}

absl::StatusOr<std::vector<KernelExpansion>> SweepBackward(const Process& process,
                                                           const SolverOptions& options,
                                                           uint64_t samples,
                                                           ProgressMonitor& monitor) {
  std::vector<KernelExpansion> continuation(*process.shape().horizon);
  std::optional<StepRun::Later> later;
  for (int step = static_cast<int>(continuation.size()) - 1; step >= 0; --step) {
    KTD_ASSIGN_OR_RETURN(const std::unique_ptr<StepRun> run,
                         StepRun::Start(process, options, step, samples, std::move(later)));
    KTD_ASSIGN_OR_RETURN(continuation[step], run->LearnUpTo(samples, monitor));
    later = {ExpansionEvaluator(continuation[step]), run->box()};
  }
  return continuation;
}

AccuracyMeasure Roughly(const Process& process, const AccuracyMeasure& measure) {
  return [&](std::span<const KernelExpansion> continuation, AccuracyEffort effort,
             const RandomStream& random, ProgressMonitor& monitor) {
    effort.nodes = std::min(effort.nodes, kMostDictionaryNodes);
    return measure ? measure(continuation, effort, random, monitor)
                   : MeasureAccuracy(process, continuation, effort, random, monitor);
  };
}

absl::Status CheckDecay(absl::string_view field, const std::optional<PowerLaw>& law) {
  if (!law || (law->decay >= 0 && law->decay <= 1)) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      field, ".decay is ", law->decay, ", but online TD converges only with one from 0 to 1"));
}

}  // namespace

absl::StatusOr<TrainingCost> PlanOnlineTd(const Process::Shape& shape,
                                          const SolverOptions& options) {
  if (options.kernel == KernelShape::kMultiquadric) {
    return absl::InvalidArgumentError(
        "solver.kernel is KERNEL_MULTIQUADRIC, but online TD needs one that falls with distance: "
        "KERNEL_GAUSSIAN or KERNEL_LAPLACE");
  }
  KTD_RETURN_IF_ERROR(CheckDecay("solver.step_size", options.step_size));
  KTD_RETURN_IF_ERROR(CheckDecay("solver.bandwidth", options.bandwidth));
  if (options.samples > kMostSamples) {
    return absl::InvalidArgumentError(absl::StrCat("solver.samples is ", *options.samples,
                                                   ", but online TD takes at most ", kMostSamples));
  }
  const double most_functions =
      UsesLattice(shape, options)
          ? kMaxOnlineWeights / std::pow(kFewestNodesPerAxis, shape.feature_count)
          : std::min(kMaxOnlineWeights / kFewestDictionaryCentres,
                     kMostDictionaryOutputs * shape.horizon.value_or(1));
  if (FunctionCount(shape) > most_functions) {
    return absl::InvalidArgumentError(
        absl::StrCat("solver.method is METHOD_ONLINE_TD, but it learns at most ", most_functions,
                     " functions here, and the problem's steps, actions and integer levels make ",
                     FunctionCount(shape), ": leave the method out"));
  }
  const double samples = options.samples.value_or(DefaultSamples(shape, options));
  // The model and the one before it, and a lattice's three arrays while they are refined.
  const double weights =
      std::min(kMaxOnlineWeights,
               1024 * FunctionCount(shape) + (shape.feature_count == 2 ? kMaxOnlineWeights : 0));
  return TrainingCost{
      .peak_bytes = static_cast<uint64_t>(5 * sizeof(double) * weights) + (uint64_t{16} << 20),
      .core_seconds = 1.2 * samples * shape.horizon.value_or(1) * UpdateSeconds(shape, options)};
}

absl::StatusOr<Solution> SolveByOnlineTd(const Process& process, const SolverOptions& options,
                                         const TrainingContext& context,
                                         const AccuracyMeasure& measure) {
  const Process::Shape& shape = process.shape();
  SolverOptions filled = options;
  filled.method = Method::kOnlineTd;
  filled.kernel = options.kernel.value_or(KernelShape::kGaussian);
  const TrainingContext quiet = WithoutProgress(context);
  ProgressMonitor piloting(quiet, 0);
  KTD_ASSIGN_OR_RETURN(const int chain_life, ChainLife(process, RandomStream(0), piloting));
  filled.sampling = options.sampling.value_or(ChooseSampling(shape, chain_life));
  const SampleSchedule stages{
      .fewest_samples = kFewestSamples,
      .default_samples = DefaultSamples(shape, options),
      .resumes = !shape.horizon,
      .measure = UsesLattice(shape, options) ? measure : Roughly(process, measure)};
  if (shape.horizon) {
    return FollowSampleSchedule(process, filled, stages, context,
                                [&](uint64_t samples, ProgressMonitor& monitor) {
                                  return SweepBackward(process, filled, samples, monitor);
                                });
  }

  KTD_ASSIGN_OR_RETURN(
      const std::unique_ptr<StepRun> run,
      StepRun::Start(process, filled, 0, options.samples.value_or(stages.default_samples), {},
                     chain_life));
  const auto report = [&](Progress progress) {
    progress.episode_steps = run->episode_steps();
    return context.report(progress);
  };
  const auto resume =
      [&](uint64_t samples,
          ProgressMonitor& monitor) -> absl::StatusOr<std::vector<KernelExpansion>> {
    KTD_ASSIGN_OR_RETURN(KernelExpansion expansion, run->LearnUpTo(samples, monitor));
    return std::vector{std::move(expansion)};
  };
  return FollowSampleSchedule(process, filled, stages, {report, context.executor}, resume);
}

}  // namespace kerneltd
