#include "core/recorded/recorded_training.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/recorded/accuracy/extrapolation_error.h"
#include "core/recorded/accuracy/record_refinement.h"
#include "core/recorded/learners/record_learner.h"
#include "core/recorded/period_check.h"
#include "core/solvers/kbrl/averager.h"
#include "core/solvers/kbrl/finite_problem.h"
#include "core/solvers/kbrl/kbrl.h"
#include "core/solvers/sample_schedule.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// Up to here averages have centres enough, and they cannot overshoot where values jump.
constexpr size_t kMostAveragedDimensions = 2;
// Another learner is tried if the best so far errs by this share of the values: by the first if it
// is quick on such a record, and by the second otherwise.
constexpr double kDoubtfulError = 0.03;
constexpr double kPoorError = 0.1;
// The region reaches this share of its width beyond the states, to take in round-numbered limits.
constexpr double kRegionMargin = 0.01;

bool UsesLeastSquaresAlone(const SolverOptions& options) {
  return options.method ? options.method == Method::kLeastSquaresTd
                        : options.kernel == KernelShape::kMultiquadric;
}

enum class Learner { kAggregated, kFitted, kLeastSquares };

// In the order in which to try them.
std::vector<Learner> LearnersFor(const Record& record, const SolverOptions& options) {
  using enum Learner;
  if (UsesLeastSquaresAlone(options)) return {kLeastSquares};
  if (options.bandwidth || record.listing != nullptr) return {kAggregated};
  const bool control = record.action_count > 1;
  const bool goal_task = control && record.discount == 1;
  const bool few_variables = record.dimensions() <= kMostAveragedDimensions;
  // Aggregation is exact on a table, and has no maximum to bias it in a chain.
  const bool aggregate_first = record.table_size || goal_task || (few_variables && !control);
  std::vector<Learner> learners = {kFitted, kLeastSquares, kAggregated};
  if (aggregate_first) {
    learners = {kAggregated, kFitted};
  } else if (few_variables) {
    learners = {kFitted, kAggregated, kLeastSquares};
  } else if (!control) {
    learners = {kLeastSquares, kFitted, kAggregated};
  }
  if (record.dimensions() > kMaxFittedDimensions || record.action_count > kMaxFittedActions ||
      options.kernel == KernelShape::kLaplace) {
    std::erase(learners, kFitted);
  }
  // Least squares needs more rows of each action than a straight line and a kernel have terms.
  if (options.method || record.fewest_rows <= 2 * (record.dimensions() + 2) ||
      record.action_count > kMaxLeastSquaresActions || (few_variables && options.kernel)) {
    std::erase(learners, kLeastSquares);
  }
  return learners;
}

absl::Status CheckLeastSquaresOptions(const RecordedProblem& problem,
                                      const SolverOptions& options) {
  if (options.step_size || options.bandwidth) {
    return absl::InvalidArgumentError(
        absl::StrCat(options.step_size ? "solver.step_size" : "solver.bandwidth",
                     " is set, but least-squares TD on recorded rows has no use for it"));
  }
  if (problem.action_names.size() <= kMaxLeastSquaresActions) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      "solver.method is METHOD_LEAST_SQUARES_TD, but on recorded rows it takes at most ",
      kMaxLeastSquaresActions, " actions: use METHOD_KBRL"));
}

// The best fit so far, of any learner and resolution.
class Search {
 public:
  Search(const Record& record, const SolverOptions& options, const TrainingContext& context)
      : record_(record), options_(options), context_(context) {}

  // ABORTED if the time ran out.
  absl::Status Try(Learner kind) {
    SolverOptions filled = options_;
    const bool averages = kind != Learner::kLeastSquares;
    filled.method = averages ? Method::kKbrl : Method::kLeastSquaresTd;
    filled.samples = record_.rows.size();
    filled.kernel =
        options_.kernel.value_or(averages ? KernelShape::kGaussian : KernelShape::kMultiquadric);
    std::optional<RecordedRows> part;
    if (kind == Learner::kFitted && record_.rows.size() > kMostFittedRows) {
      part = record_.Part(record_.rows, kMostFittedRows);
    }
    const auto make = [&](const RecordedRows& rows) {
      return kind == Learner::kAggregated ? MakeRecordKbrl(record_, rows, filled)
             : kind == Learner::kFitted   ? MakeRecordFitted(record_, rows)
                                          : MakeRecordLeastSquares(record_, rows, *filled.kernel);
    };
    RecordRefinement refinement(record_, part ? *part : record_.rows, make);
    const TrainingContext noting{
        [&](const Progress& progress) { return context_.report(reached_ = progress); },
        context_.executor};
    ProgressMonitor monitor(
        noting, static_cast<double>(refinement.resolution_count() * *filled.samples), reached_);
    const absl::Status status = Refine(refinement, monitor);
    if (refinement.Best() == nullptr || !(status.ok() || absl::IsAborted(status))) return status;
    RecordFit best = *refinement.Best();
    monitor.set_optional(false);
    if (record_.listing == nullptr) {
      KTD_ASSIGN_OR_RETURN(best.extrapolation_error,
                           ExtrapolationError(record_, best, refinement.extrapolates(), monitor));
    }
    if (best.score() < best_score_) Adopt(std::move(best), filled);
    return status;
  }

  bool found() const { return summary_.error_estimate < kInfinity; }
  bool Needs(Learner learner) const {
    const bool few_variables = record_.dimensions() <= kMostAveragedDimensions;
    const bool quick = learner == Learner::kAggregated
                           ? few_variables
                           : learner == Learner::kFitted && record_.table_size;
    return summary_.termination != Termination::kConverged &&
           summary_.error_estimate >= (quick ? kDoubtfulError : kPoorError) * value_size_;
  }

  Solution Result() && {
    Box region = record_.box;
    for (Interval& side : region) {
      side = {side.low - kRegionMargin * side.width(), side.high + kRegionMargin * side.width()};
    }
    return {{.continuation = {std::move(expansion_)},
             .regions = {std::move(region)},
             .negated = record_.rows.negated},
            summary_};
  }

 private:
  double Tolerance(const RecordFit& fit) const {
    return options_.tolerance.value_or(kDefaultTolerance * ChangeFrom(nullptr, fit));
  }

  // Takes ever more centres until that no longer pays.
  absl::Status Refine(RecordRefinement& refinement, ProgressMonitor& monitor) const {
    monitor.set_optional(found());
    while (refinement.CanImprove()) {
      KTD_RETURN_IF_ERROR(refinement.Advance(monitor));
      const RecordFit* best = refinement.Best();
      if (best == nullptr) continue;
      monitor.set_optional(true);
      monitor.set_error_estimate(std::min(best->error(), summary_.error_estimate));
      if (best->error() <= Tolerance(*best)) break;
    }
    return absl::OkStatus();
  }

  void Adopt(RecordFit fit, const SolverOptions& filled) {
    best_score_ = fit.score();
    value_size_ = ChangeFrom(nullptr, fit);
    summary_.options = filled;
    summary_.options.tolerance = Tolerance(fit);
    summary_.error_estimate = fit.error();
    summary_.sampling_error = fit.sampling_error;
    summary_.extrapolation_error = fit.extrapolation_error;
    summary_.termination =
        fit.error() <= Tolerance(fit) ? Termination::kConverged : Termination::kSamplesUsed;
    expansion_ = std::move(fit.expansion);
  }

  const Record& record_;
  const SolverOptions& options_;
  const TrainingContext& context_;
  Progress reached_;
  KernelExpansion expansion_;
  double best_score_ = kInfinity;
  double value_size_ = 0;
  TrainingSummary summary_{.termination = Termination::kSamplesUsed, .error_estimate = kInfinity};
};

}  // namespace

absl::StatusOr<TrainingCost> PlanTraining(const RecordedProblem& problem,
                                          const SolverOptions& options) {
  if (problem.rows == nullptr) return absl::InvalidArgumentError("recorded.states is missing");
  if (options.method == Method::kOnlineTd || options.method == Method::kExpectedTd) {
    return absl::InvalidArgumentError(
        "solver.method needs fresh draws from the process, but a recorded problem has only its "
        "rows: use METHOD_KBRL or METHOD_LEAST_SQUARES_TD, or leave the method out");
  }
  KTD_RETURN_IF_ERROR(UsesLeastSquaresAlone(options) ? CheckLeastSquaresOptions(problem, options)
                                                     : CheckKbrlOptions(options));
  const size_t rows = problem.rows->size();
  if (options.samples.value_or(rows) != rows) {
    return absl::InvalidArgumentError(absl::StrCat("solver.samples is ", *options.samples,
                                                   ", but the samples are the ", rows, " rows"));
  }
  if (options.sampling) {
    return absl::InvalidArgumentError("solver.sampling is set, but the states are those recorded");
  }
  const size_t size = problem.state_names.size();
  const size_t links = Averager::NeighbourCount(size, options.bandwidth.has_value());
  // Measured on one core.
  const double row_seconds =
      (size <= kMostAveragedDimensions ? 2e-6 : 1e-5) * (problem.action_names.size() > 1 ? 2 : 1);
  // A table keeps a choice, its links and its resamplings for every action of every state.
  const size_t choices = problem.rows->weights.empty()
                             ? 0
                             : std::min(rows * std::max<size_t>(problem.action_names.size(), 1),
                                        TransitionTable::kMostChoices);
  return TrainingCost{
      .peak_bytes = rows * (100 + 64 * size + 16 * links) + 200 * choices + (uint64_t{128} << 20),
      .core_seconds = row_seconds * static_cast<double>(rows)};
}

absl::StatusOr<Solution> Train(const RecordedProblem& problem, const SolverOptions& options,
                               const TrainingContext& context) {
  KTD_RETURN_IF_ERROR(PlanTraining(problem, options).status());
  KTD_RETURN_IF_ERROR(CheckPeriods(problem));
  const RecordedProblem wrapped = WithinPeriods(problem);
  KTD_ASSIGN_OR_RETURN(const std::optional<TransitionTable> listing, TransitionTable::Of(wrapped));
  const Record record(wrapped, listing ? &*listing : nullptr, options.seed);
  Search search(record, options, context);
  for (const Learner learner : LearnersFor(record, options)) {
    if (!search.Needs(learner)) continue;
    const absl::Status status = search.Try(learner);
    if (absl::IsAborted(status)) {
      Solution solution = std::move(search).Result();
      solution.summary.termination = Termination::kTimeLimit;
      return solution;
    }
    KTD_RETURN_IF_ERROR(status);
  }
  if (search.found()) return std::move(search).Result();
  if (record.discount == 1) return NeverEnds();
  return absl::FailedPreconditionError("training diverged: the values did not settle");
}

}  // namespace kerneltd
