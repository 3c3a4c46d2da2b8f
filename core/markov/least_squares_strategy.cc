#include "core/markov/least_squares_strategy.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "core/markov/axis_choice.h"
#include "core/markov/exit_resolution.h"
#include "core/markov/growing_rewards.h"
#include "core/markov/guided_region.h"
#include "core/markov/markov_spec.h"
#include "core/markov/refinement.h"
#include "core/solvers/kbrl/kbrl.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// The share of the samples that a method or a scale gets before it is judged.
constexpr double kTrialShare = 0.24;
// KBRL's share. Least squares has whatever is left if it still does better.
constexpr double kKbrlShare = 0.5;
constexpr double kBenefitOfDoubt = 4;
// A residual this many times the quadrature's error is for want of kernels.
constexpr double kMisfitRatio = 8;
// Beyond this KBRL, which keeps every transition, can afford too few states to do better.
constexpr int kMostKbrlActions = 16;
// Enough to rank two models that are a percent or so out.
constexpr AccuracyEffort kRankingEffort = {.nodes = 32};

class Strategy {
 public:
  // `first` was made with the other arguments.
  Strategy(std::unique_ptr<Refinement> first, const SolverOptions& options, double& spent,
           const TrainingContext& context)
      : wide_(first->process()),
        options_(options),
        context_(context),
        spent_(spent),
        best_(std::move(first)),
        pacer_(context, static_cast<double>(best_->budget().limit())) {
    pacer_.set_optional(best_->has_run());
  }

  absl::StatusOr<Solution> Solve() {
    const absl::Status status = Run();
    // The time limit ends optional work, and so always leaves a model.
    if (!status.ok() && !absl::IsAborted(status)) return status;
    Solution solution =
        by_kbrl_ ? *std::move(by_kbrl_) : std::move(*best_).Finish(pacer_.out_of_time());
    SetRegions(best_->process(), solution.model);
    return solution;
  }

 private:
  absl::Status Run() {
    const bool strays = Strays(wide_);
    if (strays && best_->budget().IsCramped()) {
      KTD_ASSIGN_OR_RETURN(std::unique_ptr<Refinement> near, Pilot(Confined(wide_)));
      if (near) {
        best_ = std::move(near);
        KTD_RETURN_IF_ERROR(TryRegionOf(*best_));
      }
    } else {
      KTD_RETURN_IF_ERROR(best_->Run(kPilotShare, pacer_));
      if (strays && !best_->converged()) KTD_RETURN_IF_ERROR(TryNarrowerRegion());
    }

    KTD_RETURN_IF_ERROR(TrySteepEnd());
    KTD_RETURN_IF_ERROR(best_->Run(kTrialShare, pacer_));
    KTD_RETURN_IF_ERROR(TrySteepEnd());
    if (!best_->converged()) KTD_RETURN_IF_ERROR(TryEndsOfCounts());
    if (!best_->converged()) KTD_RETURN_IF_ERROR(TryLattice());
    const bool free_to_choose = !options_.method && !options_.samples;
    if (free_to_choose && !best_->converged() && IsPoor()) {
      KTD_RETURN_IF_ERROR(TryKbrl());
    }
    return by_kbrl_ ? absl::OkStatus() : best_->Run(1, pacer_);
  }

  bool IsPoor() const { return best_->RelativeError() > kPoorError; }

  // These two give null if the options, or what is left of the samples, do not allow a round.
  absl::StatusOr<std::unique_ptr<Refinement>> Pilot(const Survey& survey) {
    FormulaProcess process(wide_.problem(), survey, options_);
    const DictionaryKind kind = UsualKind(process, options_);
    if (process.shape().horizon && kind == DictionaryKind::kRegression) return nullptr;
    return Start(std::move(process), kind, kPilotShare);
  }

  absl::StatusOr<std::unique_ptr<Refinement>> Start(FormulaProcess process, DictionaryKind kind,
                                                    double share) {
    if (spent_ > 1 - kTrialShare || !PlanRefinement(process, kind, options_).ok()) return nullptr;
    auto refinement = std::make_unique<Refinement>(std::move(process), kind, options_, spent_);
    KTD_RETURN_IF_ERROR(refinement->Run(share, pacer_));
    return refinement;
  }

  absl::Status TryNarrowerRegion() {
    // A policy learned near the box cannot know of rewards further out, so it is only the guide if
    // the wide model is no good as one.
    if (!IsPoor()) return TryRegionOf(*best_);
    KTD_ASSIGN_OR_RETURN(const std::unique_ptr<Refinement> near, Pilot(Confined(wide_)));
    return TryRegionOf(near ? *near : *best_);
  }

  // Starts again where the policy of `guide` goes, and keeps to that if it does better.
  absl::Status TryRegionOf(const Refinement& guide) {
    if (guide.RelativeError() == kInfinity) return absl::OkStatus();
    KTD_ASSIGN_OR_RETURN(const Survey survey, SurveyUnder(guide, wide_, pacer_));
    KTD_ASSIGN_OR_RETURN(std::unique_ptr<Refinement> guided, Pilot(survey));
    // Both pilots are rough, and the guided region is the one with room to improve.
    if (guided && guided->RelativeError() < kBenefitOfDoubt * best_->RelativeError()) {
      best_ = std::move(guided);
    }
    return absl::OkStatus();
  }

  // A count too wide for levels may have all its detail within a few units of empty or of full.
  absl::Status TryEndsOfCounts() {
    if (options_.bandwidth || options_.samples) return absl::OkStatus();
    for (const auto end : {&Interval::low, &Interval::high}) {
      const FormulaProcess& process = best_->process();
      const std::optional<std::vector<StateAxis>> axes =
          FinestAtEnd(process.problem().spec(), process.axes(), end);
      if (!axes || !IsPoor()) break;
      KTD_ASSIGN_OR_RETURN(std::unique_ptr<Refinement> focused,
                           Start(FormulaProcess(process.problem(), process.survey(), *axes),
                                 UsualKind(process, options_), kTrialShare));
      if (focused &&
          kBenefitOfDoubt * focused->accuracy().whole.error < best_->accuracy().whole.error) {
        best_ = std::move(focused);
      }
    }
    return absl::OkStatus();
  }

  // Values may rise like a logarithm from an end, as they do with a population or a capital of 0.
  absl::Status TrySteepEnd() {
    if (tried_steep_end_ || options_.bandwidth || options_.samples || best_->converged()) {
      return absl::OkStatus();
    }
    const FormulaProcess& process = best_->process();
    const std::optional<BoxEnd> end = best_->accuracy().steep_end;
    if (!end || UsualKind(process, options_) != DictionaryKind::kLattice) return absl::OkStatus();
    tried_steep_end_ = true;
    KTD_ASSIGN_OR_RETURN(
        std::unique_ptr<Refinement> focused,
        Start(FormulaProcess(process.problem(), process.survey(),
                             FinestAtEnd(process.problem().spec(), process.axes(), *end)),
              DictionaryKind::kLattice, kTrialShare));
    if (focused && (focused->converged() || kBenefitOfDoubt * focused->accuracy().whole.error <
                                                best_->accuracy().whole.error)) {
      best_ = std::move(focused);
    }
    return absl::OkStatus();
  }

  // In three dimensions a regression is the faster on smooth values, but has too few kernels for
  // kinks.
  absl::Status TryLattice() {
    const FormulaProcess& process = best_->process();
    const Accuracy& so_far = best_->accuracy().box;
    if (UsualKind(process, options_) == DictionaryKind::kLattice ||
        !LatticeIsPossible(process, options_) ||
        so_far.residual < kMisfitRatio * so_far.quadrature_error) {
      return absl::OkStatus();
    }
    KTD_ASSIGN_OR_RETURN(std::unique_ptr<Refinement> lattice,
                         Start(process, DictionaryKind::kLattice, 1));
    if (lattice && lattice->accuracy().box.error < so_far.error) best_ = std::move(lattice);
    return absl::OkStatus();
  }

  absl::Status TryKbrl() {
    const FormulaProcess& process = best_->process();
    if (process.shape().action_count > kMostKbrlActions ||
        !PlanKbrl(process.shape(), options_).ok()) {
      return absl::OkStatus();
    }
    // Its progress would start again from zero, so the reports stay those of the whole.
    const TrainingContext quiet{[this](const Progress&) {
                                  return pacer_.Check().ok() ? Directive::kContinue
                                                             : Directive::kCancel;
                                },
                                context_.executor};
    spent_ += kKbrlShare;
    SolverOptions options = options_;
    options.samples = KbrlSamplesWorth(kKbrlShare * kDefaultSeconds, process.shape(), options);
    absl::StatusOr<Solution> solution =
        SolveByKbrl(process, options, quiet, RegionMeasure(process));
    KTD_RETURN_IF_ERROR(pacer_.Check());
    if (!solution.ok()) return absl::OkStatus();
    KTD_ASSIGN_OR_RETURN(const RegionAccuracy accuracy,
                         MeasureRegions(process, solution->model.continuation, kRankingEffort,
                                        RandomStream(~options_.seed), pacer_));
    if (accuracy.box.error < best_->accuracy().box.error) by_kbrl_ = *std::move(solution);
    return absl::OkStatus();
  }

  FormulaProcess wide_;
  const SolverOptions& options_;
  const TrainingContext& context_;
  double& spent_;
  std::unique_ptr<Refinement> best_;
  Pacer pacer_;

  bool tried_steep_end_ = false;
  std::optional<Solution> by_kbrl_;
};

}  // namespace

absl::StatusOr<Solution> SolveByLeastSquares(const FormulaProcess& process,
                                             const SolverOptions& options,
                                             const TrainingContext& context) {
  double spent = 0;
  const DictionaryKind kind = UsualKind(process, options);
  std::unique_ptr<Refinement> first;
  // Only a lattice can hold values that differ by many orders of magnitude.
  if (kind == DictionaryKind::kLattice) {
    SolverOptions unlimited = options;
    unlimited.samples.reset();
    KTD_ASSIGN_OR_RETURN(first, WidenForGrowth(ScaledForExits(process), unlimited, spent, context));
  }
  // Samples that are asked for are for the model alone.
  if (!first || options.samples) {
    const FormulaProcess& chosen = first ? first->process() : process;
    KTD_RETURN_IF_ERROR(PlanRefinement(chosen, kind, options).status());
    spent = 0;
    first = std::make_unique<Refinement>(chosen, kind, options, spent);
  }
  return Strategy(std::move(first), options, spent, context).Solve();
}

}  // namespace kerneltd
