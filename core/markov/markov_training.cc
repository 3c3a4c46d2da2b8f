#include "core/markov/markov_training.h"

#include "absl/strings/str_cat.h"
#include "core/markov/audit/divergence.h"
#include "core/markov/lattice/lattice_training.h"
#include "core/markov/regression/sampled_training.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

bool ChoosesLattice(const MarkovProblem& problem, const SolverOptions& options) {
  if (options.method) return options.method == Method::kLatticeTd;
  return !IsDeterministicGoalTask(problem) && PlanLatticeTd(problem, options).ok() &&
         !HasCorrelatedPair(problem);
}

absl::StatusOr<Solution> Solve(const MarkovProblem& problem, const SolverOptions& options,
                               const TrainingContext& context) {
  if (!ChoosesLattice(problem, options)) return SolveOnProcess(problem, options, context);
  absl::StatusOr<Solution> solution = SolveByLatticeTd(problem, options, context);
  // Only making the first lattice shows how many outcomes a step has.
  if (!absl::IsResourceExhausted(solution.status())) return solution;
  if (!options.method) return SolveOnProcess(problem, options, context);
  return absl::ResourceExhaustedError(
      absl::StrCat("solver.method is METHOD_LATTICE_TD, but even at its coarsest ",
                   solution.status().message(), ": leave it out, or use METHOD_LEAST_SQUARES_TD"));
}

}  // namespace

absl::StatusOr<TrainingCost> PlanTraining(const MarkovProblem& problem,
                                          const SolverOptions& options) {
  return ChoosesLattice(problem, options) ? PlanLatticeTd(problem, options)
                                          : PlanOnProcess(problem, options);
}

absl::StatusOr<Solution> Train(const MarkovProblem& problem, const SolverOptions& options,
                               const TrainingContext& context) {
  KTD_ASSIGN_OR_RETURN(Solution solution, Solve(problem, options, context));
  KTD_RETURN_IF_ERROR(CheckUseful(options, solution.summary));
  return solution;
}

}  // namespace kerneltd
