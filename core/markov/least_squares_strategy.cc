#include "core/markov/least_squares_strategy.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <utility>

#include "core/markov/axis_choice.h"
#include "core/markov/growing_rewards.h"
#include "core/markov/markov_spec.h"
#include "core/markov/refinement.h"
#include "core/solvers/kbrl/kbrl.h"
#include "core/solvers/lookahead.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// Shares of the samples: for judging a region, and before judging the method.
constexpr double kPilotShare = 0.06;
constexpr double kTrialShare = 0.3;
// A reach this many times as wide as the box is worth narrowing.
constexpr double kStrayingRatio = 5;
// Beyond this error, as a share of the values, a model's policy is no guide and its method is in
// doubt.
constexpr double kPoorError = 0.02;
constexpr double kBenefitOfDoubt = 4;
// A residual this many times the quadrature's error is for want of kernels.
constexpr double kMisfitRatio = 8;
// Beyond this KBRL, which keeps every transition, can afford too few states to do better.
constexpr int kMostKbrlActions = 16;
// Enough to rank two models that are a percent or so out.
constexpr AccuracyEffort kRankingEffort = {.nodes = 32};

double RelativeError(const RegionAccuracy& accuracy) {
  const double relative = accuracy.box.error / accuracy.box.value_size;
  return std::isnan(relative) ? kInfinity : relative;
}

bool Strays(const FormulaProcess& process) {
  if (process.shape().action_count == 1) return false;
  const Box box = process.problem().spec().box();
  return !std::ranges::equal(box, process.survey().reach.back(), [](Interval own, Interval reach) {
    return own.width() == 0 || reach.width() <= kStrayingRatio * own.width();
  });
}

// Cuts the process's survey down to the box and half its width on each side.
Survey Confined(const FormulaProcess& process) {
  const Box box = process.problem().spec().box();
  Survey survey = process.survey();
  for (std::vector<Box>* boxes : {&survey.usual, &survey.reach}) {
    for (Box& cut : *boxes) {
      for (size_t i = 0; i < box.size(); ++i) {
        if (box[i].width() == 0) continue;
        // A whole number where the ends are.
        const double margin = box[i].width() > 2 ? std::ceil(box[i].width() / 2) : box[i].width();
        cut[i] = {std::max(cut[i].low, box[i].low - margin),
                  std::min(cut[i].high, box[i].high + margin)};
      }
    }
  }
  return survey;
}

class Strategy {
 public:
  Strategy(const FormulaProcess& process, const SolverOptions& options,
           const TrainingContext& context)
      : wide_(process),
        options_(options),
        context_(context),
        best_(std::make_unique<Refinement>(process, UsualKind(process, options), options)),
        pacer_(context, static_cast<double>(best_->budget().limit())) {}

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
      KTD_ASSIGN_OR_RETURN(std::unique_ptr<Refinement> near, Pilot(Confined(wide_), 0));
      if (near) {
        best_ = std::move(near);
        KTD_RETURN_IF_ERROR(TryRegionOf(*best_));
      }
    } else {
      KTD_RETURN_IF_ERROR(best_->Run(kPilotShare, pacer_));
      if (strays && !best_->converged()) KTD_RETURN_IF_ERROR(TryNarrowerRegion());
    }
    KTD_RETURN_IF_ERROR(best_->Run(kTrialShare, pacer_));
    if (!best_->converged()) KTD_RETURN_IF_ERROR(TryEndsOfCounts());
    if (!best_->converged()) KTD_RETURN_IF_ERROR(TryLattice());
    const bool free_to_choose = !options_.method && !options_.samples;
    if (free_to_choose && !best_->converged() && RelativeError(best_->accuracy()) > kPoorError) {
      KTD_RETURN_IF_ERROR(TryKbrl());
    }
    return by_kbrl_ || (options_.samples && tried_lattice_) ? absl::OkStatus()
                                                            : best_->Run(1, pacer_);
  }

  // Null if the options, or what is left of the samples, do not allow a round on that survey.
  absl::StatusOr<std::unique_ptr<Refinement>> Pilot(Survey survey, double spent) {
    const MarkovProblem& problem = wide_.problem();
    std::vector<StateAxis> axes = ChooseAxes(problem.spec(), survey, !options_.bandwidth);
    FormulaProcess process(problem, std::move(survey), std::move(axes));
    const DictionaryKind kind = UsualKind(process, options_);
    if (process.shape().horizon && kind == DictionaryKind::kRegression) return nullptr;
    return Start(std::move(process), kind, spent, spent + kPilotShare);
  }

  absl::StatusOr<std::unique_ptr<Refinement>> Start(FormulaProcess process, DictionaryKind kind,
                                                    double spent, double share) {
    if (spent > 1 - kTrialShare || !PlanRefinement(process, kind, options_).ok()) return nullptr;
    auto refinement = std::make_unique<Refinement>(std::move(process), kind, options_, spent);
    KTD_RETURN_IF_ERROR(refinement->Run(share, pacer_));
    return refinement;
  }

  absl::Status TryNarrowerRegion() {
    // A policy learned near the box cannot know of rewards further out, so it is only the guide if
    // the wide model is no good as one.
    if (RelativeError(best_->accuracy()) <= kPoorError) return TryRegionOf(*best_);
    KTD_ASSIGN_OR_RETURN(const std::unique_ptr<Refinement> near,
                         Pilot(Confined(wide_), best_->budget().spent()));
    return TryRegionOf(near ? *near : *best_);
  }

  // Starts again where the policy of `guide` goes, and keeps to that if it does better.
  absl::Status TryRegionOf(const Refinement& guide) {
    if (RelativeError(guide.accuracy()) == kInfinity) return absl::OkStatus();
    const std::vector<ExpansionEvaluator> evaluators(guide.continuation().begin(),
                                                     guide.continuation().end());
    Appraisal appraisal;
    const auto policy = [&](int step, const Columns& states, std::vector<int>& choices) {
      const ExpansionEvaluator& evaluator = evaluators[wide_.shape().horizon ? step : 0];
      KTD_RETURN_IF_ERROR(Lookahead(guide.process()).Appraise(step, states, &evaluator, appraisal));
      choices = appraisal.choices;
      return absl::OkStatus();
    };
    KTD_ASSIGN_OR_RETURN(Survey survey, SurveyProcess(wide_.problem(), pacer_, policy));
    for (const auto& [variable, end] : GrowingSides(wide_)) {
      Interval& reach = survey.reach.back()[variable];
      const double wide_end = wide_.axes()[variable].range.*end;
      reach = {std::min(reach.low, wide_end), std::max(reach.high, wide_end)};
    }
    KTD_ASSIGN_OR_RETURN(std::unique_ptr<Refinement> guided,
                         Pilot(std::move(survey), guide.budget().spent()));
    // Both pilots are rough, and the guided region is the one with room to improve.
    if (guided &&
        RelativeError(guided->accuracy()) < kBenefitOfDoubt * RelativeError(best_->accuracy())) {
      best_ = std::move(guided);
    }
    return absl::OkStatus();
  }

  // A count too wide for levels may have all its detail within a few units of empty or of full.
  absl::Status TryEndsOfCounts() {
    if (options_.bandwidth || options_.samples) return absl::OkStatus();
    double spent = best_->budget().spent();
    for (const auto end : {&Interval::low, &Interval::high}) {
      const FormulaProcess& process = best_->process();
      const std::optional<std::vector<StateAxis>> axes =
          FinestAtEnd(process.problem().spec(), process.axes(), end);
      if (!axes || RelativeError(best_->accuracy()) <= kPoorError) break;
      KTD_ASSIGN_OR_RETURN(std::unique_ptr<Refinement> focused,
                           Start(FormulaProcess(process.problem(), process.survey(), *axes),
                                 UsualKind(process, options_), spent, spent + kTrialShare));
      if (!focused) break;
      spent = focused->budget().spent();
      if (kBenefitOfDoubt * focused->accuracy().whole.error < best_->accuracy().whole.error) {
        best_ = std::move(focused);
      }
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
                         Start(process, DictionaryKind::kLattice, best_->budget().spent(), 1));
    tried_lattice_ = lattice != nullptr;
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
    absl::StatusOr<Solution> solution =
        SolveByKbrl(process, options_, quiet, RegionMeasure(process));
    KTD_RETURN_IF_ERROR(pacer_.Check());
    if (!solution.ok()) return absl::OkStatus();
    KTD_ASSIGN_OR_RETURN(const RegionAccuracy accuracy,
                         MeasureRegions(process, solution->model.continuation, kRankingEffort,
                                        RandomStream(~options_.seed), pacer_));
    if (accuracy.box.error < best_->accuracy().box.error) by_kbrl_ = *std::move(solution);
    return absl::OkStatus();
  }

  const FormulaProcess& wide_;
  const SolverOptions& options_;
  const TrainingContext& context_;
  std::unique_ptr<Refinement> best_;
  Pacer pacer_;
  // If so, it has had the rest of the samples.
  bool tried_lattice_ = false;
  std::optional<Solution> by_kbrl_;
};

}  // namespace

absl::StatusOr<Solution> SolveByLeastSquares(const FormulaProcess& process,
                                             const SolverOptions& options,
                                             const TrainingContext& context) {
  return Strategy(process, options, context).Solve();
}

}  // namespace kerneltd
