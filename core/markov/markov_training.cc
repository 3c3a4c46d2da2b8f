#include "core/markov/markov_training.h"

#include <optional>
#include <utility>

#include "core/markov/axis_choice.h"
#include "core/markov/dictionary_family.h"
#include "core/markov/divergence.h"
#include "core/markov/formula_process.h"
#include "core/markov/guided_region.h"
#include "core/markov/lattice/lattice_training.h"
#include "core/markov/least_squares_strategy.h"
#include "core/markov/markov_spec.h"
#include "core/markov/refinement.h"
#include "core/markov/trained_region.h"
#include "core/solvers/backward_sweep.h"
#include "core/solvers/kbrl/kbrl.h"
#include "core/solvers/online/online_td.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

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

// Only least squares rings at a jump, and so gains enough to pay for the levels.
std::optional<FormulaProcess> Sided(const FormulaProcess& process, const SolverOptions& options) {
  const Solver solver = ChooseSolver(process, options);
  if (solver == Solver::kOnlineTd || solver == Solver::kKbrl) return std::nullopt;
  std::optional<FormulaProcess> sided = process.WithSides(options);
  if (sided && !Plan(*sided, options).ok()) sided.reset();
  return sided;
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
  return SolveByLeastSquares(process, options, context);
}

absl::StatusOr<Solution> TrainOn(FormulaProcess process, const SolverOptions& options,
                                 const TrainingContext& context) {
  if (ChooseSolver(process, options) == Solver::kOnlineTd) {
    KTD_ASSIGN_OR_RETURN(process, NarrowToGoodPolicy(process, options, context));
  }
  KTD_RETURN_IF_ERROR(Plan(process, options).status());
  KTD_ASSIGN_OR_RETURN(Solution solution, Solve(process, options, context));
  if (solution.model.regions.empty()) SetRegions(process, solution.model);
  KTD_RETURN_IF_ERROR(CheckNotDiverged(process, solution));
  return solution;
}

absl::StatusOr<Solution> TrainWithin(Margin margin, const MarkovProblem& problem,
                                     const SolverOptions& options, const TrainingContext& context) {
  KTD_ASSIGN_OR_RETURN(const FormulaProcess process,
                       FormulaProcess::Create(problem, options, context, margin));
  const std::optional<FormulaProcess> sided = Sided(process, options);
  if (!sided) return TrainOn(process, options, context);

  absl::StatusOr<Solution> solution = TrainOn(*sided, options, context);
  // Each side is learned on the other too, where its formulas need have no value.
  if (absl::IsInvalidArgument(solution.status()) || absl::IsFailedPrecondition(solution.status())) {
    return TrainOn(process, options, context);
  }
  if (!solution.ok()) return solution;
  for (Box& region : solution->model.regions) region.resize(process.axes().size());
  return solution;
}

}  // namespace

absl::StatusOr<TrainingCost> PlanTraining(const MarkovProblem& problem,
                                          const SolverOptions& options) {
  if (options.method == Method::kLatticeTd || (!options.method && PlanLatticeTd(problem, options).ok())) return PlanLatticeTd(problem, options);
  // Surveying is work for the job, so the plan is for a process that keeps to its box.
  const Survey unmoved{{problem.spec().box()}, {problem.spec().box()}};
  const FormulaProcess process(problem, unmoved, ChooseAxes(problem.spec(), unmoved, false));
  return Plan(Sided(process, options).value_or(process), options);
}

absl::StatusOr<Solution> Train(const MarkovProblem& problem, const SolverOptions& options,
                               const TrainingContext& context) {
  if (options.method == Method::kLatticeTd || (!options.method && PlanLatticeTd(problem, options).ok())) return SolveByLatticeTd(problem, options, context);
  absl::StatusOr<Solution> solution = TrainWithin(Margin::kWide, problem, options, context);
  if (problem.spec().horizon == 0 || !absl::IsInvalidArgument(solution.status())) return solution;
  return TrainWithin(Margin::kNarrow, problem, options, context);
}

}  // namespace kerneltd
