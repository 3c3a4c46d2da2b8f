#include "core/markov/regression/refinement.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/markov/audit/trained_region.h"
#include "core/markov/regression/dictionary_family.h"
#include "core/markov/regression/reward_scale.h"
#include "core/markov/regression/round_budget.h"
#include "core/mdp/lifetime.h"
#include "core/solvers/sample_schedule.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// Estimates are noisy, so a larger round is believed unless it looks this much worse.
constexpr double kBenefitOfDoubt = 1.5;
// Uncertain values this far above what the rewards suggest are ringing from vast ones further out.
constexpr double kImplausibleRatio = 100;
// A model whose residual is a larger share of its values is a worse start than zero.
constexpr double kLargestUsefulResidual = 0.2;

double PlausibleSize(const FormulaProcess& process) {
  const double reward = LargestReward(process, BoxStates(process));
  return reward > 0 ? reward * std::min(StepsThatCount(process), kUsualLife) : kInfinity;
}

absl::Status Unsupported(absl::string_view fault) {
  return absl::InvalidArgumentError(absl::StrCat(fault, ": leave it out, or use METHOD_ONLINE_TD"));
}

class Refinement {
 public:
  Refinement(const FormulaProcess& process, const SolverOptions& options)
      : process_(process),
        options_(options),
        family_(DictionaryFamily::Create(process, options)),
        budget_(process, *family_, options.samples),
        plausible_size_(PlausibleSize(process)) {}

  absl::StatusOr<Solution> Run(const TrainingContext& context) {
    ProgressMonitor monitor(context, static_cast<double>(budget_.limit()));
    while (const std::optional<Resolution> size = budget_.Next()) {
      const absl::Status status = RunRound(*size, monitor);
      // The time limit ends only optional work, and so always leaves a model.
      if (absl::IsAborted(status)) break;
      KTD_RETURN_IF_ERROR(status);
      if (!UsesAllSamples() && converged()) break;
    }
    return Finish(monitor.out_of_time());
  }

 private:
  struct Round {
    FixedPoint fixed_point;
    RegionAccuracy accuracy;
    // The larger of the two errors over their tolerances, and the accuracy that it belongs to.
    double excess = kInfinity;
    Accuracy limiting;
  };

  bool converged() const { return best_->excess <= 1; }
  // Samples that are asked for with no tolerance are all used.
  bool UsesAllSamples() const { return options_.samples && !options_.tolerance; }
  double Tolerance(const Accuracy& accuracy) const;
  absl::Status RunRound(Resolution size, ProgressMonitor& monitor);
  FixedPointOptions SearchOptions(Resolution size) const;
  absl::StatusOr<Round> Solve(const FixedPointOptions& search, Resolution size,
                              const RandomStream& random, ProgressMonitor& monitor);
  Solution Finish(bool out_of_time);

  const FormulaProcess& process_;
  const SolverOptions& options_;
  std::unique_ptr<DictionaryFamily> family_;
  RoundBudget budget_;
  // The size of the values in the box if the rewards there were all. Infinite if that says nothing.
  double plausible_size_;
  uint64_t rounds_ = 0;

  std::optional<Round> best_;
  // Absent if the last round's values were not finite.
  std::optional<FixedPoint> last_;
};

absl::Status Refinement::RunRound(Resolution size, ProgressMonitor& monitor) {
  KTD_ASSIGN_OR_RETURN(
      Round round,
      Solve(SearchOptions(size), size, RandomStream(options_.seed).Substream(rounds_++), monitor));
  monitor.Count(static_cast<uint64_t>(budget_.Samples(size)));
  budget_.Spend(size, round.fixed_point.nanoseconds, round.limiting, round.excess);
  if (!best_ || round.excess < kBenefitOfDoubt * best_->excess) best_ = round;
  last_.reset();
  if (round.excess < kInfinity) last_ = std::move(round.fixed_point);
  if (best_->excess < kInfinity) monitor.set_error_estimate(best_->accuracy.whole.error);
  monitor.set_optional(true);
  return monitor.Check();
}

double Refinement::Tolerance(const Accuracy& accuracy) const {
  return options_.tolerance.value_or(kDefaultTolerance * accuracy.value_size);
}

FixedPointOptions Refinement::SearchOptions(Resolution size) const {
  FixedPointOptions search{.nodes = size.nodes,
                           .last_step_factor = budget_.LastStepFactor(size),
                           .largest_size = plausible_size_,
                           .max_nanoseconds = budget_.SearchNanoseconds()};
  if (!best_) return search;
  const Accuracy& known = best_->accuracy.box;
  if (!(known.residual < kLargestUsefulResidual * known.value_size)) return search;
  if (known.value_size > kImplausibleRatio * plausible_size_ &&
      known.error > known.value_size / 10) {
    return search;
  }
  search.start = &best_->fixed_point.continuation.front();
  search.value_size = known.value_size;
  // Well within both the tolerance and the error that this round can hope for.
  const double hoped_for = std::min(known.error, known.value_size / 10) / 25;
  search.precision =
      std::max(UsesAllSamples() ? 0 : Tolerance(known), hoped_for) / 4 / known.value_size;
  return search;
}

absl::StatusOr<Refinement::Round> Refinement::Solve(const FixedPointOptions& search,
                                                    Resolution size, const RandomStream& random,
                                                    ProgressMonitor& monitor) {
  Round round;
  KTD_ASSIGN_OR_RETURN(
      const std::unique_ptr<Dictionary> dictionary,
      family_->Make(size.points, last_ ? &*last_ : nullptr, random.Substream(0), monitor));
  KTD_ASSIGN_OR_RETURN(round.fixed_point,
                       FindFixedPoint(process_, *dictionary, search, random.Substream(1), monitor));
  const AccuracyEffort effort{size.nodes, static_cast<size_t>(budget_.Samples(size) / 2),
                              search.last_step_factor};
  KTD_ASSIGN_OR_RETURN(round.accuracy, MeasureRegions(process_, round.fixed_point.continuation,
                                                      effort, random.Substream(2), monitor));
  round.excess = 0;
  for (Accuracy* accuracy : {&round.accuracy.box, &round.accuracy.whole}) {
    accuracy->error += round.fixed_point.shortfall;
    if (std::isnan(accuracy->error)) accuracy->error = kInfinity;
    const bool plain = accuracy->error == 0 || accuracy->error == kInfinity;
    const double excess = plain ? accuracy->error : accuracy->error / Tolerance(*accuracy);
    if (excess < round.excess) continue;
    round.excess = excess;
    round.limiting = *accuracy;
  }
  return round;
}

Solution Refinement::Finish(bool out_of_time) {
  TrainingSummary summary{.options = options_, .error_estimate = best_->accuracy.whole.error};
  if (UsesAllSamples() || !converged()) {
    summary.termination = out_of_time ? Termination::kTimeLimit : Termination::kSamplesUsed;
  }
  summary.options.method = Method::kLeastSquaresTd;
  summary.options.samples = budget_.limit();
  if (!UsesAllSamples()) summary.options.tolerance = Tolerance(best_->accuracy.whole);
  summary.options.kernel = options_.kernel.value_or(family_->traits().shape);
  summary.options.sampling = Sampling::kRegion;
  return {{.continuation = std::move(best_->fixed_point.continuation)}, summary};
}

}  // namespace

absl::StatusOr<TrainingCost> PlanRefinement(const FormulaProcess& process,
                                            const SolverOptions& options) {
  if (options.step_size) {
    return Unsupported("solver.step_size is set, but least-squares TD takes no steps");
  }
  if (options.bandwidth && options.bandwidth->decay != 0) {
    return Unsupported("solver.bandwidth.decay is not 0, but least-squares TD keeps one bandwidth");
  }
  if (options.sampling == Sampling::kPaths) {
    return Unsupported(
        "solver.sampling is SAMPLING_PATHS, but least-squares TD samples the region");
  }
  const std::unique_ptr<DictionaryFamily> family = DictionaryFamily::Create(process, options);
  const RoundBudget budget(process, *family, options.samples);
  if (budget.limit() < budget.fewest_samples()) {
    return absl::InvalidArgumentError(absl::StrCat("solver.samples is ", budget.limit(),
                                                   ", but least-squares TD needs at least ",
                                                   budget.fewest_samples(), " for this problem"));
  }
  return TrainingCost{static_cast<uint64_t>(family->traits().peak_bytes), budget.MostSeconds()};
}

absl::StatusOr<Solution> SolveByRefinement(const FormulaProcess& process,
                                           const SolverOptions& options,
                                           const TrainingContext& context) {
  return Refinement(process, options).Run(context);
}

}  // namespace kerneltd
