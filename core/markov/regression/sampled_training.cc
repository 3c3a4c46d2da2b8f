#include "core/markov/regression/sampled_training.h"

#include <algorithm>

#include "core/markov/audit/trained_region.h"
#include "core/markov/audit/value_audit.h"
#include "core/markov/problem/markov_programs.h"
#include "core/markov/problem/markov_spec.h"
#include "core/markov/regression/axis_choice.h"
#include "core/markov/regression/dictionary_family.h"
#include "core/markov/regression/formula_process.h"
#include "core/markov/regression/refinement.h"
#include "core/solvers/kbrl/kbrl.h"
#include "core/solvers/least_squares/backward_sweep.h"
#include "core/solvers/online_td/online_td.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

enum class Solver { kRefinement, kBackwardSweep, kOnlineTd, kKbrl };

Method DefaultMethod(const FormulaProcess& process, const SolverOptions& options) {
  const bool decaying = options.bandwidth && options.bandwidth->decay != 0;
  if (options.step_size || decaying || options.sampling == Sampling::kPaths) {
    return Method::kOnlineTd;
  }
  if (IsDeterministicGoalTask(process.problem()) && PlanKbrl(process.shape(), options).ok()) {
    return Method::kKbrl;
  }
  return Method::kLeastSquaresTd;
}

Solver ChooseSolver(const FormulaProcess& process, const SolverOptions& options) {
  const Method method = options.method ? *options.method : DefaultMethod(process, options);
  if (method == Method::kOnlineTd) return Solver::kOnlineTd;
  if (method == Method::kKbrl) return Solver::kKbrl;
  const bool scattered = !UsesGaussianLattice(process, options);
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
  return PlanRefinement(process, options);
}

absl::StatusOr<Solution> Solve(const FormulaProcess& process, const SolverOptions& options,
                               const TrainingContext& context) {
  const Solver solver = ChooseSolver(process, options);
  const AccuracyMeasure measure = RegionMeasure(process);
  if (solver == Solver::kOnlineTd) return SolveByOnlineTd(process, options, context, measure);
  if (solver == Solver::kKbrl) return SolveByKbrl(process, options, context, measure);
  if (solver == Solver::kBackwardSweep) {
    return SolveByBackwardSweep(process, options, context, measure);
  }
  return SolveByRefinement(process, options, context);
}

}  // namespace

absl::StatusOr<TrainingCost> PlanOnProcess(const MarkovProblem& problem,
                                           const SolverOptions& options) {
  // Finding the reachable set is work for the job, so the plan is for a process that keeps to its
  // box.
  const ReachableSet unmoved{{problem.spec().box()}, {problem.spec().box()}};
  return Plan(FormulaProcess(problem, unmoved, ChooseAxes(problem.spec(), unmoved, false)),
              options);
}

absl::StatusOr<Solution> SolveOnProcess(const MarkovProblem& problem, const SolverOptions& options,
                                        const TrainingContext& context) {
  KTD_ASSIGN_OR_RETURN(const FormulaProcess process,
                       FormulaProcess::Create(problem, options, context));
  KTD_RETURN_IF_ERROR(Plan(process, options).status());
  KTD_ASSIGN_OR_RETURN(Solution solution, Solve(process, options, context));
  SetRegions(process, solution.model);
  TrainingSummary& summary = solution.summary;
  KTD_ASSIGN_OR_RETURN(summary.value_scale, AuditValues(process, solution));
  if (summary.options.method == Method::kLeastSquaresTd)
    summary.representation = Representation::kRegression;
  return solution;
}

bool IsDeterministicGoalTask(const MarkovProblem& problem) {
  const MarkovSpec& spec = problem.spec();
  return spec.noise.empty() && spec.horizon == 0 && !spec.terminal_when.empty() &&
         problem.programs().going_on.size() > 1 &&
         std::ranges::count(spec.state, false, &StateVariable::integer) > 1;
}

}  // namespace kerneltd
