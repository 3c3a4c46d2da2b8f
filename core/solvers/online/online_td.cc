#include "core/solvers/online/online_td.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/kernels/expansion_evaluator.h"
#include "core/solvers/bellman.h"
#include "core/solvers/feature_space.h"
#include "core/solvers/online/growing_sum.h"
#include "core/solvers/online/td_learner.h"
#include "core/solvers/online/transition_sampler.h"
#include "core/solvers/sample_ladder.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// Enough to spread a formula's overhead, while the batch's kernels stay in cache.
constexpr uint64_t kBatchStates = 256;
constexpr uint64_t kUpdatesPerReport = 8192;

// A model's weights over all steps and outputs: 32 MiB.
constexpr double kMaxWeights = 1 << 22;
// The least that a function needs: a lattice's margins on each axis, or a dictionary.
constexpr double kFewestNodesPerAxis = 32;
constexpr size_t kFewestDictionaryCentres = 32;
constexpr size_t kMostDictionaryCentres = 512;
constexpr size_t kSamplesPerDictionaryCentre = 64;
// Each batch costs a solve for every output.
constexpr double kMostDictionaryOutputs = 256;

// All the runs together, when the options give no number of samples.
constexpr double kDefaultSeconds = 8;
constexpr uint64_t kFewestSamples = 1 << 14;
// Sobol points repeat after this many.
constexpr uint64_t kMostSamples = uint64_t{1} << 32;

enum Purpose { kPilot, kTransitions };

double OutputCount(const Process::Shape& shape) {
  return static_cast<double>(shape.level_count) * shape.action_count;
}

double FunctionCount(const Process::Shape& shape) {
  return OutputCount(shape) * shape.horizon.value_or(1);
}

bool UsesLattice(const Process::Shape& shape, const SolverOptions& options) {
  return shape.feature_count <= kMaxOnlineLatticeFeatures &&
         options.kernel.value_or(KernelShape::kGaussian) == KernelShape::kGaussian;
}

// Measured on one AVX-512 core.
double UpdateSeconds(const Process::Shape& shape, const SolverOptions& options) {
  const double drawing = 15.0 * (shape.state_size + shape.noise_size);
  if (!UsesLattice(shape, options)) return 1e-9 * (drawing + 1000 + 500 * OutputCount(shape));
  const double per_sum = shape.feature_count == 1 ? 8 : options.bandwidth ? 60 : 12;
  return 1e-9 * (drawing + 40 + per_sum * (4 + shape.action_count));
}

uint64_t DefaultSamples(const Process::Shape& shape, const SolverOptions& options) {
  const double affordable =
      0.75 * kDefaultSeconds / (UpdateSeconds(shape, options) * shape.horizon.value_or(1));
  return std::bit_floor(static_cast<uint64_t>(std::max(affordable, 1024.0)));
}

bool IsGoalTask(const Process::Shape& shape) {
  return shape.noise_size == 0 && !shape.horizon && shape.action_count > 1;
}

TdLearner::Schedule ChooseSchedule(const Process& process, const SolverOptions& options,
                                   const FeatureSpace& space) {
  const Process::Shape& shape = process.shape();
  const bool noisy = shape.noise_size > 0;
  const double decay = 1.0 / (shape.feature_count + (noisy ? 5 : 1));
  const double life = shape.horizon ? 1 : 1 / std::max(1 - process.Discount(0), 1e-3);
  return {
      .bandwidth =
          options.bandwidth.value_or(PowerLaw{2 * std::pow(OutputCount(shape), decay), decay}),
      .step_size = options.step_size,
      .patience = noisy ? std::max(30.0, life) : 1e4,
      .centred = !options.step_size && (shape.horizon || (!space.ends && process.Discount(0) < 1))};
}

absl::StatusOr<std::unique_ptr<GrowingSum>> MakeSum(const Process::Shape& shape,
                                                    const SolverOptions& options, uint64_t samples,
                                                    const FeatureSpace& space) {
  GrowingSum::Design design{
      .shape = *options.kernel,
      .action_count = shape.action_count,
      .output_count = shape.level_count * shape.action_count,
      .units = options.bandwidth ? std::vector<double>(shape.feature_count, 1) : space.deviations,
      .exact_bandwidths = options.bandwidth.has_value(),
      .bootstraps = !shape.horizon,
      .max_centres = static_cast<size_t>(kMaxWeights / FunctionCount(shape))};
  if (!UsesLattice(shape, options)) {
    design.max_centres = std::min(
        design.max_centres, std::clamp<size_t>(samples / kSamplesPerDictionaryCentre,
                                               kFewestDictionaryCentres, kMostDictionaryCentres));
    return MakeDictionarySum(space, std::move(design));
  }
  if (options.bandwidth) {
    const double last = At(*options.bandwidth, samples);
    if (const double narrowest = NarrowestLatticeBandwidth(space, design); last < narrowest) {
      return absl::InvalidArgumentError(absl::StrCat(
          "solver.bandwidth is ", last, " at sample ", samples, ", but kernels narrower than ",
          narrowest, " are too many to cover the states: raise it or lower its decay"));
    }
  }
  return MakeLatticeSum(space, std::move(design));
}

// One run: the steps from the last to the first, each from the finished one after it.
class Run {
 public:
  Run(const Process& process, const SolverOptions& options, uint64_t samples, Pacer& pacer,
      std::optional<double>& episode_steps)
      : process_(process),
        shape_(process.shape()),
        options_(options),
        samples_(samples),
        pacer_(pacer),
        episode_steps_(episode_steps) {}

  absl::StatusOr<std::vector<KernelExpansion>> Learn() {
    std::vector<KernelExpansion> continuation(shape_.horizon.value_or(1));
    for (int step = static_cast<int>(continuation.size()) - 1; step >= 0; --step) {
      const RandomStream random = RandomStream(options_.seed).Substream(step);
      KTD_ASSIGN_OR_RETURN(FeatureSpace space,
                           FeatureSpace::Explore(process_, step, random.Substream(kPilot)));
      KTD_ASSIGN_OR_RETURN(continuation[step],
                           LearnStep(step, space, random.Substream(kTransitions)));
      next_.emplace(continuation[step]);
      next_space_ = std::move(space);
    }
    return continuation;
  }

 private:
  absl::StatusOr<KernelExpansion> LearnStep(int step, const FeatureSpace& space,
                                            const RandomStream& random) {
    KTD_ASSIGN_OR_RETURN(std::unique_ptr<GrowingSum> sum,
                         MakeSum(shape_, options_, samples_, space));
    TdLearner learner(std::move(sum), shape_.action_count, process_.Discount(step),
                      ChooseSchedule(process_, options_, space));
    const FeatureSpace* next_space = !shape_.horizon ? &space : next_ ? &next_space_ : nullptr;
    TransitionSampler sampler(process_, step, space, next_space, *options_.sampling, random);
    const auto learn = [&](const TransitionBatch& batch, std::span<int> choices) {
      shape_.horizon ? learner.Fit(batch, NextValues(batch)) : learner.Bootstrap(batch, choices);
      pacer_.Count(batch.rows());
    };
    const uint64_t per_state = options_.sampling == Sampling::kRegion ? shape_.action_count : 1;
    // States count too, so that the loop ends even if no action is ever allowed.
    uint64_t states = 0;
    for (uint64_t done = 0, next_report = 0; done < samples_;) {
      // Early batches are small, because the bandwidth still falls fast.
      const uint64_t batch_states =
          std::clamp<uint64_t>(std::min(done, samples_ - done) / per_state, 1, kBatchStates);
      KTD_RETURN_IF_ERROR(sampler.Draw(batch_states, learn));
      states += batch_states;
      done = std::max(learner.updates(), states / 4);
      if (done < next_report) continue;
      next_report = done + kUpdatesPerReport;
      if (!shape_.horizon) episode_steps_ = sampler.TakeEpisodeSteps();
      KTD_RETURN_IF_ERROR(pacer_.Check());
    }
    if (!learner.Diverged()) return learner.Result();
    return absl::FailedPreconditionError(
        absl::StrCat("online TD diverged within ", samples_,
                     " samples: its values outgrew any that the ", "rewards can give. ",
                     options_.step_size ? "Lower solver.step_size, or leave it out."
                                        : "METHOD_KBRL cannot diverge."));
  }

  std::span<const double> NextValues(const TransitionBatch& batch) {
    if (!next_) return batch.next.stop_values;
    next_->EvaluateLevels(batch.next.features, batch.next.levels, shape_.action_count,
                          next_continuation_);
    next_values_.resize(batch.rows());
    Backup(batch.next, next_continuation_, next_values_);
    return next_values_;
  }

  const Process& process_;
  const Process::Shape& shape_;
  const SolverOptions& options_;
  uint64_t samples_;
  Pacer& pacer_;
  std::optional<double>& episode_steps_;
  // Of the step after the one being learned.
  std::optional<ExpansionEvaluator> next_;
  FeatureSpace next_space_;
  Columns next_continuation_;
  std::vector<double> next_values_;
};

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
      UsesLattice(shape, options) ? kMaxWeights / std::pow(kFewestNodesPerAxis, shape.feature_count)
                                  : std::min(kMaxWeights / kFewestDictionaryCentres,
                                             kMostDictionaryOutputs * shape.horizon.value_or(1));
  if (FunctionCount(shape) > most_functions) {
    return absl::InvalidArgumentError(
        absl::StrCat("solver.method is METHOD_ONLINE_TD, but it learns at most ", most_functions,
                     " functions here, and the problem's steps, actions and integer levels make ",
                     FunctionCount(shape), ": leave the method out"));
  }
  const double samples = options.samples.value_or(DefaultSamples(shape, options));
  // The model and the one before it, and a lattice's three arrays while they are refined.
  const double weights = std::min(
      kMaxWeights, 1024 * FunctionCount(shape) + (shape.feature_count == 2 ? kMaxWeights : 0));
  return TrainingCost{
      .peak_bytes = static_cast<uint64_t>(5 * sizeof(double) * weights) + (uint64_t{16} << 20),
      .core_seconds = 1.3 * samples * shape.horizon.value_or(1) * UpdateSeconds(shape, options)};
}

absl::StatusOr<Solution> SolveByOnlineTd(const Process& process, const SolverOptions& options,
                                         const TrainingContext& context) {
  const Process::Shape& shape = process.shape();
  SolverOptions filled = options;
  filled.method = Method::kOnlineTd;
  filled.kernel = options.kernel.value_or(KernelShape::kGaussian);
  filled.sampling =
      options.sampling.value_or(IsGoalTask(shape) ? Sampling::kPaths : Sampling::kRegion);
  const Ladder ladder{.fewest_samples = shape.horizon ? kFewestSamples / 8 : kFewestSamples,
                      .default_samples = DefaultSamples(shape, options)};
  std::optional<double> episode_steps;
  const auto report = [&](Progress progress) {
    progress.episode_steps = episode_steps;
    return context.report(progress);
  };
  return ClimbLadder(process, filled, ladder, {report, context.executor},
                     [&](uint64_t samples, Pacer& pacer) {
                       return Run(process, filled, samples, pacer, episode_steps).Learn();
                     });
}

}  // namespace kerneltd
