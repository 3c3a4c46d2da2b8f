#include "core/options/engines/bermudan/bermudan_engine.h"

#include <cmath>
#include <utility>

#include "core/options/engines/bermudan/bermudan_option.h"
#include "core/options/engines/bermudan/bermudan_sweep.h"
#include "core/options/engines/bermudan/sweep_cost.h"
#include "core/options/engines/expected_td_options.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// In strikes. The first covers the truncated tails, which a path meets once, and the second each
// step's quadrature. tests/core/options/bermudan holds them against an independent solver.
constexpr double kTruncationError = 2e-9;
constexpr double kErrorPerStep = 5e-13;

}  // namespace

double BermudanError(const OptionProblem& problem) {
  const Contract& contract = problem.contract;
  // The error is relative to what is tabulated: the strike, with a call's dividends, at any
  // negative interest.
  double size = contract.strike;
  if (contract.right == Right::kCall) {
    for (const Dividend& dividend : problem.market.assets[0].dividends) {
      if (dividend.time <= contract.expiry() + kTimeTolerance) size += dividend.amount;
    }
  }
  const double interest = problem.market.rate.Accrued(0, contract.expiry());
  if (interest < 0) size *= std::exp(-interest);
  return size *
         (kTruncationError + kErrorPerStep * static_cast<double>(contract.exercise_times.size()));
}

absl::StatusOr<TrainingCost> PlanBermudan(const OptionProblem& problem,
                                          const SolverOptions& options) {
  KTD_RETURN_IF_ERROR(CheckExpectedTdOptions(options));
  KTD_RETURN_IF_ERROR(
      CheckTolerance("solver.tolerance", options.tolerance, BermudanError(problem)));
  return BermudanSweepCost(problem);
}

absl::StatusOr<Solution> TrainBermudan(const OptionProblem& problem, const SolverOptions& options,
                                       const TrainingContext& context) {
  std::vector<Event> events = TimelineOf(problem, {});
  Solution solution = {.model = {.engine = EngineKind::kBermudan}};
  KTD_ASSIGN_OR_RETURN(solution.model.continuation, SweepBackward(problem, {}, events, context));
  TrainingSummary& summary = solution.summary;
  summary.error_estimate = BermudanError(problem);
  summary.options = WithExpectedTdDefaults(options, summary.error_estimate);
  const BermudanOption option(problem, {}, std::move(events), solution.model.continuation);
  KTD_ASSIGN_OR_RETURN(summary.price, TodaysPrice(problem, option));
  return solution;
}

absl::StatusOr<std::unique_ptr<const SolvedOption>> OpenBermudan(const OptionProblem& problem,
                                                                 const KernelModel& model) {
  const auto mismatch = [] {
    return absl::InvalidArgumentError("the model is not of this option");
  };
  if (problem.market.assets.size() != 1 || !model.regions.empty()) return mismatch();
  std::vector<Event> events = TimelineOf(problem, {});
  if (model.continuation.size() + 1 != events.size()) return mismatch();
  for (const KernelExpansion& expansion : model.continuation) {
    const auto* centres = std::get_if<PanelCentres>(&expansion.centres);
    if (centres == nullptr) return mismatch();
    KTD_RETURN_IF_ERROR(CheckPanels(*centres, expansion.weights));
  }
  return std::make_unique<BermudanOption>(problem, Coverage(), std::move(events),
                                          model.continuation);
}

absl::StatusOr<std::unique_ptr<const SolvedOption>> SolveBermudan(const OptionProblem& problem,
                                                                  const SolveGoal& goal) {
  if (goal.tolerance) {
    KTD_RETURN_IF_ERROR(
        CheckTolerance("tolerance times the strike", goal.tolerance, BermudanError(problem)));
  }
  return BermudanOption::Solve(problem, goal.coverage);
}

}  // namespace kerneltd
