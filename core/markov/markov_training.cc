#include "core/markov/markov_training.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/kernels/expansion_check.h"
#include "core/markov/axis_choice.h"
#include "core/markov/dictionary_family.h"
#include "core/markov/formula_process.h"
#include "core/markov/growing_rewards.h"
#include "core/markov/least_squares_strategy.h"
#include "core/markov/markov_spec.h"
#include "core/markov/refinement.h"
#include "core/markov/reward_scale.h"
#include "core/markov/trained_region.h"
#include "core/sampling/sobol_points.h"
#include "core/solvers/backward_sweep.h"
#include "core/solvers/kbrl/kbrl.h"
#include "core/solvers/lookahead.h"
#include "core/solvers/online/online_td.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// For checking a finished model.
constexpr size_t kStates = 256;

enum class Solver { kRefinement, kBackwardSweep, kOnlineTd, kKbrl };

Method DefaultMethod(const FormulaProcess& process, const SolverOptions& options) {
  const bool decaying = options.bandwidth && options.bandwidth->decay != 0;
  if (options.step_size || decaying || options.sampling == Sampling::kPaths) {
    return Method::kOnlineTd;
  }
  // Least squares overshoots at jumps, and its policy exploits that; averages cannot.
  if (IsDeterministicGoalTask(process) && PlanKbrl(process.shape(), options).ok()) {
    return Method::kKbrl;
  }
  return Method::kLeastSquaresTd;
}

Solver ChooseSolver(const FormulaProcess& process, const SolverOptions& options) {
  const Method method = options.method ? *options.method : DefaultMethod(process, options);
  if (method == Method::kOnlineTd) return Solver::kOnlineTd;
  if (method == Method::kKbrl) return Solver::kKbrl;
  const bool scattered = UsualKind(process, options) == DictionaryKind::kRegression;
  return process.shape().horizon && scattered ? Solver::kBackwardSweep : Solver::kRefinement;
}

absl::StatusOr<TrainingCost> Plan(const FormulaProcess& process, const SolverOptions& options) {
  if (options.method == Method::kExpectedTd) {
    return absl::InvalidArgumentError(
        "solver.method is METHOD_EXPECTED_TD, but that is only for options on one asset");
  }
  const Solver solver = ChooseSolver(process, options);
  if (solver == Solver::kOnlineTd) return PlanOnlineTd(process.shape(), options);
  if (solver == Solver::kKbrl) return PlanKbrl(process.shape(), options);
  if (solver == Solver::kBackwardSweep) return PlanBackwardSweep(process.shape(), options);
  return PlanRefinement(process, UsualKind(process, options), options);
}

absl::StatusOr<Solution> Solve(const FormulaProcess& process, const SolverOptions& options,
                               const TrainingContext& context) {
  const Solver solver = ChooseSolver(process, options);
  const AccuracyMeasure measure = RegionMeasure(process);
  if (solver == Solver::kOnlineTd) return SolveByOnlineTd(process, options, context, measure);
  if (solver == Solver::kKbrl) return SolveByKbrl(process, options, context, measure);
  if (solver == Solver::kBackwardSweep)
    return SolveByBackwardSweep(process, options, context, measure);
  return SolveByLeastSquares(process, options, context);
}

// The largest value, in size, over a sample of the trained region.
absl::StatusOr<double> LargestValue(const FormulaProcess& process, const KernelModel& model) {
  Columns uniforms;
  SobolPoints(process.shape().state_size, RandomStream(0)).Uniforms(0, kStates, uniforms);
  double largest = 0;
  for (int step : StepsToMeasure(process.shape())) {
    Columns states;
    process.FillBox(BoxAt(model.regions, step), uniforms, states);
    const ExpansionEvaluator evaluator(model.continuation[step]);
    Appraisal appraisal;
    KTD_RETURN_IF_ERROR(Lookahead(process).Appraise(step, states, &evaluator, appraisal));
    for (double value : appraisal.values) largest = std::max(largest, std::abs(value));
  }
  return largest;
}

// Solvers value a process that never ends as one that is merely very long.
constexpr double kLongestLife = 1e8;

bool OutlastsAnyLife(const FormulaProcess& process, double value) {
  Columns uniforms;
  SobolPoints(process.shape().state_size, RandomStream(0)).Uniforms(0, kStates, uniforms);
  Columns states;
  process.SpreadStates(0, uniforms, states);
  const double reward = LargestReward(process, states);
  return reward > 0 && value > kLongestLife * reward;
}

absl::Status CheckNotDiverged(const FormulaProcess& process, const Solution& solution) {
  const double error = solution.summary.error_estimate;
  const bool undiscounted = process.Discount(0) == 1 && !process.shape().horizon;
  std::string symptom = "the values are not finite";
  const auto sound = [](const KernelExpansion& expansion) {
    return CheckExpansion(expansion).ok();
  };
  if (std::isfinite(error) && std::ranges::all_of(solution.model.continuation, sound)) {
    KTD_ASSIGN_OR_RETURN(const double largest, LargestValue(process, solution.model));
    if (undiscounted && OutlastsAnyLife(process, largest)) {
      return absl::FailedPreconditionError(absl::StrCat(
          "training diverged: the values reach ", largest, ", which is more than ", kLongestLife,
          " steps could give. With a discount of 1, the process must be able to end from every "
          "state"));
    }
    if (error <= std::max(largest, solution.summary.options.tolerance.value_or(0))) {
      return absl::OkStatus();
    }
    symptom =
        absl::StrCat("the error of about ", error, " exceeds the values, which reach ", largest);
  }

  return absl::FailedPreconditionError(absl::StrCat(
      "training diverged: ", symptom, ". ",
      undiscounted ? "With a discount of 1, the process must be able to end from every state, and "
                     "must gain nothing by going on for ever"
                   : "The rewards may grow faster than the discount shrinks them",
      "; or the solver may need more samples or time"));
}

}  // namespace

absl::StatusOr<TrainingCost> PlanTraining(const MarkovProblem& problem,
                                          const SolverOptions& options) {
  // Surveying is work for the job, so the plan is for a process that keeps to its box.
  const Survey unmoved{{problem.spec().box()}, {problem.spec().box()}};
  return Plan(FormulaProcess(problem, unmoved, ChooseAxes(problem.spec(), unmoved, false)),
              options);
}

absl::StatusOr<Solution> Train(const MarkovProblem& problem, const SolverOptions& options,
                               const TrainingContext& context) {
  KTD_ASSIGN_OR_RETURN(FormulaProcess process, FormulaProcess::Create(problem, options, context));
  // Only a lattice can hold values that differ by many orders of magnitude.
  if (ChooseSolver(process, options) == Solver::kRefinement &&
      UsualKind(process, options) == DictionaryKind::kLattice) {
    KTD_ASSIGN_OR_RETURN(process, WidenForGrowth(process, context));
  }
  KTD_RETURN_IF_ERROR(Plan(process, options).status());
  KTD_ASSIGN_OR_RETURN(Solution solution, Solve(process, options, context));
  if (solution.model.regions.empty()) SetRegions(process, solution.model);
  KTD_RETURN_IF_ERROR(CheckNotDiverged(process, solution));
  return solution;
}

}  // namespace kerneltd
