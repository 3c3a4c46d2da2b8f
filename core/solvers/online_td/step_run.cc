#include "core/solvers/online_td/step_run.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/mdp/bellman.h"
#include "core/solvers/online_td/schedule.h"
#include "core/solvers/sample_schedule.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// Enough to spread a formula's overhead, while the batch's kernels stay in cache. With a power of
// two, the iterate would always be averaged at the same phase of Sobol's pattern, and be biased.
constexpr uint64_t kBatchStates = 248;
constexpr uint64_t kUpdatesPerReport = 8192;
// Each row reads every action. With hundreds of them, fewer states are drawn at once, and the time
// is looked at between their batches, about every 10 ms.
constexpr uint64_t kMostReadsPerDraw = 15'000'000;
constexpr uint64_t kReadsPerCheck = 250'000;

// Not a power of two, which would put every column of their kernel matrix in the same cache sets.
constexpr size_t kMostDictionaryCentres = 496;
constexpr size_t kSamplesPerDictionaryCentre = 64;

// Kernels overshoot a little near a jump, but never by these factors.
constexpr double kDivergedExcess = 100;
constexpr double kHopelessExcess = 1e30;

enum Purpose { kPilot, kTransitions };

absl::StatusOr<std::unique_ptr<GrowingSum>> MakeSum(const Process& process,
                                                    const SolverOptions& options, uint64_t samples,
                                                    const FeatureSpace& space) {
  const Process::Shape& shape = process.shape();
  const auto outputs = static_cast<int>(shape.output_count());
  GrowingSum::Design design{
      .shape = *options.kernel,
      .action_count = shape.action_count,
      .output_count = outputs,
      .units = options.bandwidth ? std::vector<double>(shape.feature_count, 1) : space.deviations,
      .exact_bandwidths = options.bandwidth.has_value(),
      .bootstraps = !shape.horizon,
      .max_centres = static_cast<size_t>(kMaxOnlineWeights / outputs / shape.horizon.value_or(1))};
  if (!UsesLattice(shape, options)) {
    design.max_centres = std::min(
        design.max_centres, std::clamp<size_t>(samples / kSamplesPerDictionaryCentre,
                                               kFewestDictionaryCentres, kMostDictionaryCentres));
    if (DefersProjection(options)) {
      return MakeDeferredSum(space, std::move(design));
    }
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
  // Remark 3.4: away from the process's own law TD can diverge, and it does if a policy can loop
  // through an overshoot with neither noise nor a discount to wear the gain down.
  design.averages = options.sampling == Sampling::kRegion && design.bootstraps &&
                    shape.noise_size == 0 && shape.action_count > 1 && process.Discount(0) == 1 &&
                    !options.step_size && !options.bandwidth;
  return MakeLatticeSum(space, std::move(design));
}

}  // namespace

bool UsesLattice(const Process::Shape& shape, const SolverOptions& options) {
  return shape.feature_count <= kMaxOnlineLatticeFeatures &&
         options.kernel.value_or(KernelShape::kGaussian) == KernelShape::kGaussian;
}

bool DefersProjection(const SolverOptions& options) {
  return options.kernel.value_or(KernelShape::kGaussian) == KernelShape::kGaussian &&
         !options.bandwidth && !options.step_size;
}

absl::StatusOr<std::unique_ptr<StepRun>> StepRun::Start(const Process& process,
                                                        const SolverOptions& options, int step,
                                                        uint64_t most_samples,
                                                        std::optional<Later> later,
                                                        int chain_life) {
  const RandomStream random = RandomStream(options.seed).Substream(step).Substream(kPilot);
  KTD_ASSIGN_OR_RETURN(FeatureSpace space, FeatureSpace::Explore(process, step, random));
  KTD_ASSIGN_OR_RETURN(std::unique_ptr<GrowingSum> sum,
                       MakeSum(process, options, most_samples, space));

  TdLearner learner(std::move(sum), process.shape().action_count, process.Discount(step),
                    ChooseSchedule(process, options, space, chain_life));
  return std::unique_ptr<StepRun>(
      new StepRun(process, options, step, most_samples, std::move(space.box), std::move(later),
                  std::move(learner), LivesLong(chain_life) && !options.step_size));
}

StepRun::StepRun(const Process& process, const SolverOptions& options, int step,
                 uint64_t most_samples, Box box, std::optional<Later> later, TdLearner learner,
                 bool paired)
    : shape_(process.shape()),
      options_(options),
      most_samples_(most_samples),
      box_(std::move(box)),
      later_(std::move(later)),
      learner_(std::move(learner)),
      sampler_(process, step, box_,
               later_           ? later_->box
               : shape_.horizon ? Box()
                                : box_,
               *options.sampling, paired,
               RandomStream(options.seed).Substream(step).Substream(kTransitions)) {}

absl::StatusOr<KernelExpansion> StepRun::LearnUpTo(uint64_t samples, ProgressMonitor& monitor) {
  uint64_t reads = 0;
  const auto learn = [&](const TransitionBatch& batch, std::span<int> choices) {
    shape_.horizon ? learner_.Fit(batch, NextValues(batch)) : learner_.Bootstrap(batch, choices);
    monitor.Count(batch.rows());
    reads += batch.rows() * shape_.action_count;
    if (reads < kReadsPerCheck) return absl::OkStatus();
    reads = 0;
    return monitor.Check();
  };
  const uint64_t per_state = sampler_.rows_per_state();
  const uint64_t most_states =
      std::clamp<uint64_t>(kMostReadsPerDraw / (per_state * shape_.action_count), 1, kBatchStates);
  for (uint64_t next_report = 0; Done() < samples;) {
    // Early batches are small, because the bandwidth still falls fast.
    const uint64_t count =
        std::clamp<uint64_t>(std::min(Done(), samples - Done()) / per_state, 1, most_states);
    KTD_RETURN_IF_ERROR(sampler_.Draw(count, learn));
    states_drawn_ += count;
    if (Done() < next_report) continue;
    next_report = Done() + kUpdatesPerReport;
    if (const std::optional<double> steps = sampler_.TakeEpisodeSteps()) episode_steps_ = steps;
    KTD_RETURN_IF_ERROR(monitor.Check());
  }
  // Long first steps may overshoot and still recover.
  const double excess = learner_.Excess();
  if (excess < (samples < most_samples_ ? kHopelessExcess : kDivergedExcess)) {
    return learner_.Result();
  }
  return absl::FailedPreconditionError(
      absl::StrCat("online TD diverged within ", samples,
                   " samples: its values outgrew any that the rewards can give. ",
                   options_.step_size ? "Lower solver.step_size, or leave it out"
                                      : "Try the other solver.sampling, or METHOD_KBRL"));
}

// States count too, so that learning ends even if no action is ever allowed.
uint64_t StepRun::Done() const { return std::max(learner_.updates(), states_drawn_ / 4); }

std::span<const double> StepRun::NextValues(const TransitionBatch& batch) {
  if (!later_) return batch.next.stop_values;
  later_->continuation.EvaluateLevels(batch.next.features, batch.next.levels, shape_.action_count,
                                      next_continuation_);
  next_values_.resize(batch.rows());
  Backup(batch.next, next_continuation_, next_values_);
  return next_values_;
}

}  // namespace kerneltd
