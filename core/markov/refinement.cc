#include "core/markov/refinement.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/markov/dictionary_family.h"
#include "core/markov/trained_region.h"
#include "core/solvers/noise_quadrature.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// As a share of the values' size.
constexpr double kDefaultTolerance = 1e-4;
// The default samples are a count that takes about this long, so that results are reproducible.
constexpr double kDefaultNanoseconds = 1e10;
// How often a transition is valued in a typical round, the measuring included.
constexpr double kPassesWithoutHorizon = 5;
constexpr double kPassesWithHorizon = 1.3;

constexpr size_t kFirstNodes = 16;
constexpr size_t kFirstNodesOfOneDraw = 32;
constexpr size_t kFewestNodes = 8;
// Larger rules, or slower ones at one state, would hold off a cancellation for too long.
constexpr size_t kMaxDrawsInARule = 1 << 15;
constexpr double kMaxRuleNanoseconds = 1e7;
// A round that is not this much larger than the last is not worth running.
constexpr double kLeastGrowth = 1.4;
// Estimates are noisy, so a larger round is believed unless it looks this much worse.
constexpr double kBenefitOfDoubt = 1.5;

struct Resolution {
  size_t points = 1;
  size_t nodes = kFirstNodes;
};

// What rounds cost, in sampled transitions per step.
class Budget {
 public:
  Budget(const FormulaProcess& process, const DictionaryFamily::Traits& traits,
         const SolverOptions& options)
      : shape_(process.shape()), traits_(traits) {
    const double transition = process.StepNanoseconds() + traits.evaluation_nanoseconds;
    sample_nanoseconds_ = transition * (shape_.horizon ? kPassesWithHorizon * *shape_.horizon
                                                       : kPassesWithoutHorizon);
    const double most_nodes =
        std::min<double>(kMaxDrawsInARule / std::max<size_t>(shape_.noise_size, 1),
                         kMaxRuleNanoseconds / transition);
    most_nodes_ = std::max(std::bit_floor(static_cast<size_t>(most_nodes)), kFewestNodes);
    const double affordable = std::max(kDefaultNanoseconds / sample_nanoseconds_, Samples(Least()));
    limit_ = options.samples.value_or(static_cast<uint64_t>(affordable));
  }

  uint64_t limit() const { return limit_; }
  double sample_nanoseconds() const { return sample_nanoseconds_; }
  Resolution Least() const { return {traits_.fewest_points, kFewestNodes}; }
  Resolution Most() const { return {traits_.most_points, most_nodes_}; }

  double Samples(Resolution size) const {
    const size_t rule = NoiseQuadrature(shape_, size.nodes, 1, RandomStream(0)).size();
    return static_cast<double>(size.points) * rule * shape_.level_count * shape_.action_count;
  }

  // The largest resolution from `floor` up to `wanted` that fits in `samples`, or else `floor`.
  Resolution Fit(Resolution floor, Resolution wanted, double samples) const {
    Resolution size = {std::min(wanted.points, traits_.most_points),
                       std::min(wanted.nodes, most_nodes_)};
    while (Samples(size) > samples && size.nodes > floor.nodes &&
           size.nodes * floor.points >= size.points * floor.nodes) {
      size.nodes /= 2;
    }
    while (Samples({floor.points, size.nodes}) > samples && size.nodes > floor.nodes)
      size.nodes /= 2;
    const double affordable = samples / Samples({1, size.nodes});
    size.points = static_cast<size_t>(std::clamp<double>(affordable, floor.points, size.points));
    return size;
  }

 private:
  const Process::Shape& shape_;
  const DictionaryFamily::Traits& traits_;
  double sample_nanoseconds_;
  size_t most_nodes_;
  uint64_t limit_;
};

struct Round {
  Resolution size;
  FixedPoint fixed_point;
  RegionAccuracy accuracy;
  // The errors over their tolerances, whichever is larger, and where that is.
  double excess = kInfinity;
  Accuracy limiting;
};

class Refinery {
 public:
  Refinery(const FormulaProcess& process, const SolverOptions& options,
           const TrainingContext& context)
      : process_(process),
        options_(options),
        family_(DictionaryFamily::For(process, options)),
        budget_(process, family_->traits(), options),
        pacer_(context, static_cast<double>(budget_.limit())),
        remaining_(static_cast<double>(budget_.limit())) {}

  absl::StatusOr<Solution> Run() {
    const size_t first_nodes =
        process_.shape().noise_size == 1 ? kFirstNodesOfOneDraw : kFirstNodes;
    std::optional<Resolution> size =
        budget_.Fit(budget_.Least(), {family_->traits().first_points, first_nodes}, remaining_);
    for (uint64_t number = 0; size; ++number) {
      absl::StatusOr<Round> round = Solve(*size, RandomStream(options_.seed).Substream(number));
      if (absl::IsAborted(round.status())) return Finish(Termination::kTimeLimit);
      KTD_RETURN_IF_ERROR(round.status());
      size = Spend(*round);
      const bool finite = round->excess < kInfinity;
      if (!best_ || round->excess < kBenefitOfDoubt * best_->excess) best_ = *round;
      last_ = finite ? std::optional(std::move(round->fixed_point)) : std::nullopt;
      pacer_.set_error_estimate(best_->accuracy.whole.error);
      pacer_.set_optional(true);
      if (best_->excess <= 1) return Finish(Termination::kConverged);
      if (pacer_.out_of_time()) return Finish(Termination::kTimeLimit);
    }
    return Finish(Termination::kSamplesUsed);
  }

 private:
  double Tolerance(const Accuracy& accuracy) const {
    return options_.tolerance.value_or(kDefaultTolerance * accuracy.value_size);
  }

  FixedPointOptions SearchOptions(Resolution size) const {
    FixedPointOptions search{
        .nodes = size.nodes,
        .max_nanoseconds =
            std::max(2 * remaining_ * budget_.sample_nanoseconds(), kDefaultNanoseconds / 10)};
    if (!best_ || !(best_->accuracy.box.error < best_->accuracy.box.value_size)) return search;
    const Accuracy& known = best_->accuracy.box;
    search.start = &best_->fixed_point.continuation.front();
    search.value_size = known.value_size;
    // Well within both the tolerance and the error that this round can hope for.
    search.precision = std::max(Tolerance(known) / 4, known.error / 100) / known.value_size;
    return search;
  }

  absl::StatusOr<Round> Solve(Resolution size, const RandomStream& random) {
    Round round{size};
    KTD_ASSIGN_OR_RETURN(
        const std::unique_ptr<Dictionary> dictionary,
        family_->Make(size.points, last_ ? &*last_ : nullptr, random.Substream(0), pacer_));
    KTD_ASSIGN_OR_RETURN(
        round.fixed_point,
        FindFixedPoint(process_, *dictionary, SearchOptions(size), random.Substream(1), pacer_));
    const AccuracyEffort effort{size.nodes, static_cast<size_t>(budget_.Samples(size) / 2)};
    KTD_ASSIGN_OR_RETURN(round.accuracy, MeasureRegions(process_, round.fixed_point.continuation,
                                                        effort, random.Substream(2), pacer_));
    round.excess = 0;
    for (Accuracy* accuracy : {&round.accuracy.box, &round.accuracy.whole}) {
      accuracy->error += round.fixed_point.shortfall;
      if (std::isnan(accuracy->error)) accuracy->error = kInfinity;
      const double excess = accuracy->error == 0 ? 0 : accuracy->error / Tolerance(*accuracy);
      if (excess < round.excess) continue;
      round.excess = excess;
      round.limiting = *accuracy;
    }
    return round;
  }

  // Charges the round, and returns the next one's size, if there is to be one.
  std::optional<Resolution> Spend(const Round& round) {
    const double samples = budget_.Samples(round.size);
    pacer_.Count(static_cast<uint64_t>(samples));
    // A search that takes unusually many steps uses up the budget the sooner.
    const double charge =
        std::max(samples, round.fixed_point.nanoseconds / budget_.sample_nanoseconds());
    remaining_ -= charge;
    const double affordable = remaining_ * samples / charge;
    const Resolution next = budget_.Fit(round.size, Wanted(round), affordable);
    const double next_samples = budget_.Samples(next);
    if (next_samples > affordable || next_samples < kLeastGrowth * samples) return std::nullopt;
    return next;
  }

  Resolution Wanted(const Round& round) const {
    // Fresh residuals hold the quadrature's error twice, from the fit and from the measuring. What
    // is left is for want of kernels.
    const double noise = std::sqrt(2.0) * round.limiting.quadrature_error;
    const double misfit =
        std::sqrt(std::max(std::pow(round.limiting.residual, 2) - noise * noise, 0.0));
    const size_t growth = round.excess > 4 ? 4 : 2;
    const Resolution most = budget_.Most();
    const bool more_points =
        round.size.points < most.points && (misfit >= noise || round.size.nodes == most.nodes);
    const bool more_nodes = noise > (more_points ? misfit / growth : misfit / 16);
    return {round.size.points * (more_points ? growth : 1),
            round.size.nodes * (more_nodes ? growth : 1)};
  }

  Solution Finish(Termination termination) {
    TrainingSummary summary{options_, termination, best_->accuracy.whole.error};
    summary.options.method = Method::kLeastSquaresTd;
    summary.options.samples = budget_.limit();
    summary.options.tolerance = Tolerance(best_->accuracy.whole);
    summary.options.kernel = options_.kernel.value_or(family_->traits().shape);
    summary.options.sampling = Sampling::kRegion;
    return {{std::move(best_->fixed_point.continuation)}, summary};
  }

  const FormulaProcess& process_;
  const SolverOptions& options_;
  std::unique_ptr<DictionaryFamily> family_;
  Budget budget_;
  Pacer pacer_;
  double remaining_;
  std::optional<Round> best_;
  // Absent if the last round diverged.
  std::optional<FixedPoint> last_;
};

absl::Status Unsupported(absl::string_view fault) {
  return absl::InvalidArgumentError(
      absl::StrCat(fault, "; METHOD_ONLINE_TD can honour that, or leave it out"));
}

}  // namespace

absl::StatusOr<TrainingCost> PlanRefinement(const FormulaProcess& process,
                                            const SolverOptions& options) {
  if (options.step_size)
    return Unsupported("solver.step_size is set, but least-squares TD takes no steps");
  if (options.bandwidth && options.bandwidth->decay != 0) {
    return Unsupported("solver.bandwidth.decay is not 0, but least-squares TD keeps one bandwidth");
  }
  if (options.sampling == Sampling::kPaths) {
    return Unsupported(
        "solver.sampling is SAMPLING_PATHS, but least-squares TD samples the region");
  }
  const std::unique_ptr<DictionaryFamily> family = DictionaryFamily::For(process, options);
  const Budget budget(process, family->traits(), options);
  const double least = budget.Samples(budget.Least());
  if (budget.limit() < least) {
    return absl::InvalidArgumentError(
        absl::StrCat("solver.samples is ", budget.limit(), ", but least-squares TD needs at least ",
                     static_cast<uint64_t>(least), " for this problem"));
  }
  const double samples = std::min<double>(budget.limit(), 2 * budget.Samples(budget.Most()));
  return TrainingCost{static_cast<uint64_t>(family->traits().peak_bytes),
                      samples * budget.sample_nanoseconds() / 1e9};
}

absl::StatusOr<Solution> SolveByRefinement(const FormulaProcess& process,
                                           const SolverOptions& options,
                                           const TrainingContext& context) {
  return Refinery(process, options, context).Run();
}

}  // namespace kerneltd
