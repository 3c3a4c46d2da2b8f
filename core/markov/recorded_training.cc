#include "core/markov/recorded_training.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/markov/recorded/record_learner.h"
#include "core/solvers/kbrl/averager.h"
#include "core/solvers/kbrl/finite_problem.h"
#include "core/solvers/kbrl/kbrl.h"
#include "core/solvers/sample_ladder.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// Up to here averages have centres enough, and they cannot overshoot where values jump.
constexpr size_t kMostAveragedDimensions = 2;
// If least squares errs by this share of the values, averages are tried too.
constexpr double kDoubtfulError = 0.1;
// The best of several noisy averages is too high, at every step. Least squares has less noise where
// values are smooth, so in a control problem it is tried if averages err by this share.
constexpr double kDoubtfulAverage = 0.03;
// If the next resolution has a quarter of the blur, the change is three quarters of it.
constexpr double kCoarserBlur = 4.0 / 3;
// The region reaches this share of its width beyond the states, to take in round-numbered limits.
constexpr double kRegionMargin = 0.01;

// The methods to try, in order.
std::vector<Method> MethodsFor(const Record& record, const SolverOptions& options) {
  if (options.method) return {*options.method};
  if (options.kernel == KernelShape::kMultiquadric) return {Method::kLeastSquaresTd};
  const bool goal_task = record.discount == 1 && record.action_count > 1;
  if (goal_task || options.bandwidth || record.action_count > kMaxLeastSquaresActions ||
      record.table_size) {
    return {Method::kKbrl};
  }
  if (record.dimensions() > kMostAveragedDimensions) {
    return {Method::kLeastSquaresTd, Method::kKbrl};
  }
  if (record.action_count == 1 || options.kernel) return {Method::kKbrl};
  return {Method::kKbrl, Method::kLeastSquaresTd};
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

// The best fit so far, of any method and resolution.
class Search {
 public:
  Search(const Record& record, const SolverOptions& options, const TrainingContext& context)
      : record_(record), options_(options), context_(context) {}

  // Refines until that no longer pays. ABORTED if the time ran out first.
  absl::Status Try(Method method) {
    SolverOptions filled = options_;
    filled.method = method;
    filled.samples = record_.rows.size();
    const bool averages = method == Method::kKbrl;
    filled.kernel =
        options_.kernel.value_or(averages ? KernelShape::kGaussian : KernelShape::kMultiquadric);
    const std::unique_ptr<RecordLearner> learner =
        averages ? MakeRecordKbrl(record_, filled)
                 : MakeRecordLeastSquares(record_, *filled.kernel);
    const TrainingContext noting{
        [&](const Progress& progress) { return context_.report(reached_ = progress); },
        context_.executor};
    Pacer pacer(noting, static_cast<double>(learner->resolution_count() * *filled.samples),
                reached_);
    std::unique_ptr<RecordFit> last;
    for (size_t resolution = 0; resolution < learner->resolution_count(); ++resolution) {
      pacer.set_optional(found());
      KTD_ASSIGN_OR_RETURN(std::optional<RecordFit> fit,
                           learner->Learn(resolution, last.get(), pacer));
      if (!fit) continue;
      // A finer fit that hardly differs shows that the coarser, with less noise, was fine enough.
      if (last) {
        last->blur =
            std::min(last->blur, std::max(fit->blur, ChangeFrom(last.get(), *fit)) * kCoarserBlur);
        if (Score(*last) < std::min(Score(*fit), best_score_)) Adopt(*last, filled);
      }
      last = std::make_unique<RecordFit>(*std::move(fit));
      if (Score(*last) < best_score_) Adopt(*last, filled);
      pacer.set_error_estimate(summary_.error_estimate);
      // More centres could only take away a part of the error that is already the smaller.
      if (summary_.termination == Termination::kConverged || last->blur < last->noise / 2) break;
    }
    return absl::OkStatus();
  }

  bool found() const { return summary_.error_estimate < kInfinity; }
  bool Satisfied() const {
    const bool averages = summary_.options.method == Method::kKbrl;
    return summary_.termination == Termination::kConverged ||
           summary_.error_estimate < (averages ? kDoubtfulAverage : kDoubtfulError) * value_size_;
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
  // The noise is overstated for safety, which must not count when choosing between fits.
  static double Score(const RecordFit& fit) { return fit.noise / 2 + fit.blur; }

  void Adopt(const RecordFit& fit, const SolverOptions& filled) {
    best_score_ = Score(fit);
    expansion_ = fit.expansion;
    value_size_ = ChangeFrom(nullptr, fit);
    summary_.options = filled;
    summary_.options.tolerance = filled.tolerance.value_or(kDefaultTolerance * value_size_);
    summary_.error_estimate = fit.error();
    summary_.termination = fit.error() <= *summary_.options.tolerance ? Termination::kConverged
                                                                      : Termination::kSamplesUsed;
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
  const bool least_squares = options.method ? options.method == Method::kLeastSquaresTd
                                            : options.kernel == KernelShape::kMultiquadric;
  KTD_RETURN_IF_ERROR(least_squares ? CheckLeastSquaresOptions(problem, options)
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
  const double row_seconds = size <= kMostAveragedDimensions ? 2e-6 : 1e-5;
  return TrainingCost{.peak_bytes = rows * (100 + 48 * size + 16 * links) + (uint64_t{64} << 20),
                      .core_seconds = row_seconds * static_cast<double>(rows)};
}

absl::StatusOr<Solution> Train(const RecordedProblem& problem, const SolverOptions& options,
                               const TrainingContext& context) {
  KTD_RETURN_IF_ERROR(PlanTraining(problem, options).status());
  const Record record(problem, options.seed);
  Search search(record, options, context);
  for (const Method method : MethodsFor(record, options)) {
    const absl::Status status = search.Try(method);
    if (absl::IsAborted(status)) {
      Solution solution = std::move(search).Result();
      solution.summary.termination = Termination::kTimeLimit;
      return solution;
    }
    KTD_RETURN_IF_ERROR(status);
    if (search.Satisfied()) break;
  }
  if (search.found()) return std::move(search).Result();
  if (record.discount == 1) return NeverEnds();
  return absl::FailedPreconditionError("training diverged: the values did not settle");
}

}  // namespace kerneltd
