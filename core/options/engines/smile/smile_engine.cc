#include "core/options/engines/smile/smile_engine.h"

#include <algorithm>
#include <cstdint>

#include "core/options/engines/expected_td_options.h"
#include "core/options/engines/smile/smile_option.h"
#include "core/support/interruption.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// In strikes. The coarsest sweeps nearly always meet a looser one.
constexpr Interval kTolerances = {1e-8, 1e-3};

absl::StatusOr<double> ToleranceInStrikes(const OptionProblem& problem, absl::string_view field,
                                          std::optional<double> tolerance) {
  if (!tolerance) return kDefaultSmileTolerance;
  const double strike = problem.contract.strike;
  // Allows for the rounding of a share of the strike.
  KTD_RETURN_IF_ERROR(CheckTolerance(field, tolerance, kTolerances.low * strike * (1 - 1e-12)));
  return std::clamp(*tolerance / strike, kTolerances.low, kTolerances.high);
}

}  // namespace

absl::StatusOr<TrainingCost> PlanSmile(const OptionProblem& problem, const SolverOptions& options) {
  if (options.method.value_or(Method::kExpectedTd) != Method::kExpectedTd || options.kernel ||
      NeedsSampling(options)) {
    return absl::InvalidArgumentError(
        "the asset has heston or jumps, which only METHOD_EXPECTED_TD solves, with kernels of its "
        "own and no "
        "sampling; leave out any other solver.method, and solver.samples, step_size, bandwidth, "
        "sampling and kernel");
  }
  KTD_RETURN_IF_ERROR(ToleranceInStrikes(problem, "solver.tolerance", options.tolerance).status());
  const double variance = TodaysVariance(problem);
  KTD_RETURN_IF_ERROR(CheckTotalVariance(problem, {.variances = {variance, variance}}));
  // The finest sweeps, with all their matrices and kept dates.
  constexpr uint64_t kPeakBytes = 192 << 20;
  // Few options need more.
  const SmileResolution resolution = SmileResolutions(problem.market.assets[0])[3];
  const SmileGrid grid = {
      .prices = {.nodes = resolution.price_nodes},
      .variances = {.nodes = resolution.variance_nodes},
      .tick = problem.contract.expiry() > kTimeTolerance ? TickOf(problem, 0, resolution) : 1};
  return TrainingCost{kPeakBytes, SmileSweepSeconds(problem, grid)};
}

absl::StatusOr<Solution> TrainSmile(const OptionProblem& problem, const SolverOptions& options,
                                    const TrainingContext& context) {
  KTD_ASSIGN_OR_RETURN(const double tolerance,
                       ToleranceInStrikes(problem, "solver.tolerance", options.tolerance));
  bool is_cancelled = false;
  const auto cancelled = [&] {
    is_cancelled = is_cancelled || context.report({}) == Directive::kCancel;
    return is_cancelled;
  };
  const InterruptionScope scope(cancelled);
  KTD_ASSIGN_OR_RETURN(const auto option, SmileOption::Solve(problem, {.tolerance = tolerance}));

  Solution solution = {.model = {.engine = EngineKind::kSmile,
                                 .continuation = option->Expansions(),
                                 .tolerance = tolerance}};
  TrainingSummary& summary = solution.summary;
  const double in_money = tolerance * problem.contract.strike;
  summary.options = WithExpectedTdDefaults(options, in_money);
  summary.options.kernel.reset();
  KTD_ASSIGN_OR_RETURN(summary.error_estimate, option->ErrorAt({}));
  if (summary.error_estimate > std::max(in_money, *summary.options.tolerance))
    summary.termination = Termination::kSamplesUsed;
  KTD_ASSIGN_OR_RETURN(summary.price, TodaysPrice(problem, *option));
  return solution;
}

absl::StatusOr<std::unique_ptr<const SolvedOption>> OpenSmile(const OptionProblem& problem,
                                                              const KernelModel& model) {
  if (!model.regions.empty() || !kTolerances.Contains(model.tolerance)) {
    return absl::InvalidArgumentError("the model is not of this option");
  }
  return SmileOption::Open(problem, model.tolerance, model.continuation);
}

absl::StatusOr<std::unique_ptr<const SolvedOption>> SolveSmile(const OptionProblem& problem,
                                                               const SolveGoal& goal) {
  KTD_ASSIGN_OR_RETURN(const double tolerance,
                       ToleranceInStrikes(problem, "tolerance times the strike", goal.tolerance));
  return SmileOption::Solve(problem, {goal.coverage, tolerance});
}

}  // namespace kerneltd
