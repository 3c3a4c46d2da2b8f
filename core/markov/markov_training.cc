#include "core/markov/markov_training.h"

#include <algorithm>
#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "core/markov/audit/divergence.h"
#include "core/markov/lattice/analysis/tails.h"
#include "core/markov/lattice/lattice_training.h"
#include "core/markov/problem/markov_programs.h"
#include "core/markov/problem/markov_spec.h"
#include "core/markov/regression/sampled_training.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

bool ChoosesLattice(const MarkovProblem& problem, const SolverOptions& options) {
  if (options.method) return options.method == Method::kLatticeTd;
  if (LatticeOnlyField(problem.spec())) return true;
  return !IsDeterministicGoalTask(problem) && PlanLatticeTd(problem, options).ok() &&
         !HasCorrelatedPair(problem);
}

// Neither samples nor their estimate can show what lies far out in a tail.
absl::StatusOr<Solution> SolveBySampling(const MarkovProblem& problem, const SolverOptions& options,
                                         const TrainingContext& context) {
  lattice::Formulas formulas(problem);
  KTD_ASSIGN_OR_RETURN(const lattice::Tails tails, lattice::FollowTails(formulas, kInfinity));
  KTD_ASSIGN_OR_RETURN(Solution solution, SolveOnProcess(problem, options, context));
  TrainingSummary& summary = solution.summary;
  const double unsampled = tails.unsampled * summary.value_scale.value_or(0);
  summary.error_estimate = std::max(summary.error_estimate, unsampled);
  if (summary.termination == Termination::kConverged &&
      unsampled > summary.options.tolerance.value_or(kInfinity)) {
    summary.termination = Termination::kSamplesUsed;
  }
  return solution;
}

absl::StatusOr<Solution> Solve(const MarkovProblem& problem, const SolverOptions& options,
                               const TrainingContext& context) {
  if (!ChoosesLattice(problem, options)) return SolveBySampling(problem, options, context);
  absl::StatusOr<Solution> solution = SolveByLatticeTd(problem, options, context);
  // Only making the first lattice shows how many outcomes a step has.
  if (!absl::IsResourceExhausted(solution.status())) return solution;
  if (!options.method && !LatticeOnlyField(problem.spec()))
    return SolveBySampling(problem, options, context);
  return absl::ResourceExhaustedError(TooLargeForLattice(
      problem.spec(), absl::StrCat("even at its coarsest ", solution.status().message())));
}

// Not one of the problem's own checks, since a stored model may have one and must still open.
absl::Status CheckTerminalValue(const MarkovProblem& problem) {
  const MarkovPrograms& programs = problem.programs();
  const NodeId value = programs.terminal_value.node;
  const bool zero = programs.graph.IsConstant(value) && programs.graph[value].number == 0;
  if (zero || problem.spec().horizon > 0 || !problem.spec().terminal_when.empty())
    return absl::OkStatus();
  return absl::InvalidArgumentError(
      "markov.terminal_value is never paid without a horizon or terminal_when: give one of them, "
      "or remove it");
}

}  // namespace

absl::StatusOr<TrainingCost> PlanTraining(const MarkovProblem& problem,
                                          const SolverOptions& options) {
  KTD_RETURN_IF_ERROR(CheckTerminalValue(problem));
  if (ChoosesLattice(problem, options)) return PlanLatticeTd(problem, options);
  if (const std::optional<std::string> field = LatticeOnlyField(problem.spec())) {
    return absl::InvalidArgumentError(absl::StrCat("solver.method cannot honour ", *field,
                                                   ": leave it out, or use METHOD_LATTICE_TD"));
  }
  return PlanOnProcess(problem, options);
}

absl::StatusOr<Solution> Train(const MarkovProblem& problem, const SolverOptions& options,
                               const TrainingContext& context) {
  KTD_ASSIGN_OR_RETURN(Solution solution, Solve(problem, options, context));
  KTD_RETURN_IF_ERROR(CheckUseful(options, solution.summary));
  return solution;
}

}  // namespace kerneltd
