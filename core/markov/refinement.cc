#include "core/markov/refinement.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/markov/dictionary_family.h"
#include "core/markov/round_budget.h"
#include "core/markov/trained_region.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// As a share of the values' size.
constexpr double kDefaultTolerance = 1e-4;

// Estimates are noisy, so a larger round is believed unless it looks this much worse.
constexpr double kBenefitOfDoubt = 1.5;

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
        budget_(process, *family_, options.samples),
        pacer_(context, static_cast<double>(budget_.limit())) {}

  absl::StatusOr<Solution> Run() {
    std::optional<Resolution> size = budget_.First();
    for (uint64_t number = 0; size; ++number) {
      absl::StatusOr<Round> round = Solve(*size, RandomStream(options_.seed).Substream(number));
      if (absl::IsAborted(round.status())) return Finish(Termination::kTimeLimit);
      KTD_RETURN_IF_ERROR(round.status());
      pacer_.Count(static_cast<uint64_t>(budget_.Samples(*size)));
      size = budget_.Next(*size, round->fixed_point.nanoseconds, round->limiting, round->excess);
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
    FixedPointOptions search{.nodes = size.nodes, .max_nanoseconds = budget_.SearchNanoseconds()};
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
  RoundBudget budget_;
  Pacer pacer_;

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
  return Refinery(process, options, context).Run();
}

}  // namespace kerneltd
