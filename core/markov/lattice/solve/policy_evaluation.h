#ifndef CORE_MARKOV_LATTICE_SOLVE_POLICY_EVALUATION_H_
#define CORE_MARKOV_LATTICE_SOLVE_POLICY_EVALUATION_H_

#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/linalg/sparse_matrix.h"
#include "core/markov/lattice/meter.h"
#include "core/markov/lattice/solve/backup.h"
#include "core/markov/lattice/solve/expectation.h"
#include "core/markov/lattice/solve/incomplete_lu.h"

namespace kerneltd::lattice {

// Sums residuals along the Markov chain that a policy makes of a lattice with straight tents:
//
//   sums = residuals + policy * expectation * sums.
//
// For a long-run average, the sum at a *reference* node is the gain, and is taken from every other.
class PolicyEvaluation {
 public:
  // The arguments must outlive this. `slow` says that the chain is known to mix slowly.
  PolicyEvaluation(Expectation& expectation, size_t post_decision_nodes,
                   std::optional<size_t> reference, bool slow, Meter& meter)
      : expectation_(expectation),
        meter_(meter),
        expected_(post_decision_nodes),
        reference_(reference),
        slow_(slow) {}

  // `units` gives the size against which to judge an error at each node. Returns the share of the
  // residuals that is left, which is within `precision` unless the search gave out.
  absl::StatusOr<double> Solve(const Policy& policy, std::span<const double> residuals,
                               std::span<const double> units, double precision,
                               std::span<double> sums);

  bool slow() const { return slow_; }
  // Takes the gain in `values`, if there is one, from each of `results`.
  void SubtractGain(std::span<const double> values, std::span<double> results) const;

 private:
  absl::Status Factorise(const Policy& policy);
  absl::Status Move(const SparseMatrix& matrix, std::span<const double> from, std::span<double> to);
  absl::StatusOr<double> SolveAtStates(const Policy& policy, std::span<const double> residuals,
                                       std::span<const double> units, double precision,
                                       int most_steps, std::span<double> sums);
  absl::StatusOr<double> SolveAfterDecisions(const Policy& policy,
                                             std::span<const double> residuals,
                                             std::span<const double> units, double precision,
                                             std::span<double> sums);

  Expectation& expectation_;
  Meter& meter_;
  std::vector<double> expected_;
  std::optional<size_t> reference_;
  // A chain that mixes slowly is written out and factorised, if it is sparse enough.
  bool slow_;
  std::optional<SparseMatrix> chain_;
  std::optional<IncompleteLu> factors_;
};

}  // namespace kerneltd::lattice

#endif  // CORE_MARKOV_LATTICE_SOLVE_POLICY_EVALUATION_H_
