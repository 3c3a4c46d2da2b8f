#include "core/options/engines/american/american_engine.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/options/engines/american/american_option.h"
#include "core/options/engines/american/values/stored_checkpoints.h"
#include "core/options/engines/expected_td_options.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// In strikes. A looser one would save no time.
constexpr Interval kTolerances = {1e-8, 1e-4};

double ToleranceInStrikes(const OptionProblem& problem, std::optional<double> tolerance) {
  if (!tolerance) return kDefaultAmericanTolerance;
  return std::clamp(*tolerance / problem.contract.strike, kTolerances.low, kTolerances.high);
}

// Allows for the rounding of a share of the strike.
double LeastTolerance(const OptionProblem& problem) {
  return kTolerances.low * problem.contract.strike * (1 - 1e-12);
}

absl::Status NeedsDates(absl::string_view reason) {
  return absl::InvalidArgumentError(
      absl::StrCat("contract.american is set, but ", reason,
                   " has only dates for exercise; give exercise_count or exercise_times instead"));
}

}  // namespace

absl::StatusOr<TrainingCost> PlanAmerican(const OptionProblem& problem,
                                          const SolverOptions& options) {
  if (problem.market.assets.size() > 1) return NeedsDates("a basket");
  if (options.method.value_or(Method::kExpectedTd) != Method::kExpectedTd) {
    return NeedsDates("any solver.method but METHOD_EXPECTED_TD");
  }
  if (const absl::Status status = CheckExpectedTdOptions(options); !status.ok()) {
    return absl::InvalidArgumentError(
        absl::StrCat(status.message(), " with exercise_count in place of american"));
  }
  KTD_RETURN_IF_ERROR(
      CheckTolerance("solver.tolerance", options.tolerance, LeastTolerance(problem)));
  constexpr uint64_t kBytesPerCheckpoint = 32 << 10;
  const Asset& asset = problem.market.assets[0];
  return TrainingCost{
      (2 + asset.dividends.size() + asset.proportional_dividends.size()) * kBytesPerCheckpoint,
      AmericanSweepSeconds(problem, 0, problem.contract.expiry())};
}

absl::StatusOr<Solution> TrainAmerican(const OptionProblem& problem, const SolverOptions& options,
                                       const TrainingContext& /*context*/) {
  const double tolerance = ToleranceInStrikes(problem, options.tolerance);
  KTD_ASSIGN_OR_RETURN(const auto option, AmericanOption::Solve(problem, {}, tolerance));
  Solution solution = {.model = {.engine = EngineKind::kAmerican, .tolerance = tolerance}};
  for (const Checkpoint& checkpoint : option->checkpoints()) {
    solution.model.continuation.push_back(ToExpansion(checkpoint));
  }
  TrainingSummary& summary = solution.summary;
  const double in_money = tolerance * problem.contract.strike;
  summary.options = WithExpectedTdDefaults(options, in_money);
  KTD_ASSIGN_OR_RETURN(summary.error_estimate, option->ErrorAt({}));
  if (summary.error_estimate > std::max(in_money, *summary.options.tolerance)) {
    summary.termination = Termination::kSamplesUsed;
  }
  KTD_ASSIGN_OR_RETURN(summary.price, TodaysPrice(problem, *option));
  return solution;
}

absl::StatusOr<std::unique_ptr<const SolvedOption>> OpenAmerican(const OptionProblem& problem,
                                                                 const KernelModel& model) {
  if (problem.market.assets.size() != 1 || !model.regions.empty() ||
      !kTolerances.Contains(model.tolerance)) {
    return absl::InvalidArgumentError("the model is not of this option");
  }
  KTD_ASSIGN_OR_RETURN(std::vector<Checkpoint> checkpoints,
                       CheckpointsOf(model.continuation, problem.contract.expiry()));
  return AmericanOption::Solve(problem, {}, model.tolerance, std::move(checkpoints));
}

absl::StatusOr<std::unique_ptr<const SolvedOption>> SolveAmerican(const OptionProblem& problem,
                                                                  const SolveGoal& goal) {
  KTD_RETURN_IF_ERROR(
      CheckTolerance("tolerance times the strike", goal.tolerance, LeastTolerance(problem)));
  return AmericanOption::Solve(problem, goal.coverage, ToleranceInStrikes(problem, goal.tolerance));
}

}  // namespace kerneltd
