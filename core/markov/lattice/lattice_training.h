#ifndef CORE_MARKOV_LATTICE_LATTICE_TRAINING_H_
#define CORE_MARKOV_LATTICE_LATTICE_TRAINING_H_

#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "core/markov/problem/markov_problem.h"
#include "core/solvers/training.h"

namespace kerneltd {

// Lattice TD: the TD fixed point on tent kernels over the post-decision state, with exact tables
// for integer variables. docs/methods.md describes it.

// Does no training. INVALID_ARGUMENT, naming the field, if it cannot honour one of the options or
// the problem has too many dimensions.
absl::StatusOr<TrainingCost> PlanLatticeTd(const MarkovProblem& problem,
                                           const SolverOptions& options);

// The message that refuses a problem for this excess.
std::string TooLargeForLattice(const MarkovSpec& spec, absl::string_view excess);

// Whether two continuous variables share two or more continuous draws. Each node's expectation is
// then a double integral, and least squares on Gaussians gets further in the same time.
bool HasCorrelatedPair(const MarkovProblem& problem);

// Requires options that PlanLatticeTd accepts. INVALID_ARGUMENT if a formula fails in a state that
// the process reaches, FAILED_PRECONDITION if the values are infinite, and RESOURCE_EXHAUSTED if
// even the coarsest lattice is too large.
absl::StatusOr<Solution> SolveByLatticeTd(const MarkovProblem& problem,
                                          const SolverOptions& options,
                                          const TrainingContext& context);

}  // namespace kerneltd

#endif  // CORE_MARKOV_LATTICE_LATTICE_TRAINING_H_
