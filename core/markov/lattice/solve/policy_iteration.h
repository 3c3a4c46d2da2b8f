#ifndef CORE_MARKOV_LATTICE_SOLVE_POLICY_ITERATION_H_
#define CORE_MARKOV_LATTICE_SOLVE_POLICY_ITERATION_H_

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/kernels/kernel_expansion.h"
#include "core/markov/lattice/nodes/node_weights.h"
#include "core/markov/lattice/solve/backup.h"
#include "core/markov/lattice/solve/expectation.h"
#include "core/markov/lattice/solve/policy_evaluation.h"

namespace kerneltd::lattice {

// Finds the fixed point of the backup T by Newton's method, with the chain P of straight tents in
// place of its derivative:
//
//   V += (I - P)^-1 (T V - V).
//
// With straight tents that is policy iteration, and always settles. What the members refer to must
// outlive this.
struct PolicyIteration {
  // Improves `values` until they are within `precision`, as a share of them, or stop improving.
  // Returns the share by which they may still be out. Fails as a backup does.
  absl::StatusOr<double> Run(bool curved, double precision, std::vector<double>& values);

  const Analysis& analysis;
  const NodeWeights& weights;
  Expectation& expectation;
  Backup& backup;
  PolicyEvaluation& evaluation;
  // The first is overwritten.
  std::span<KernelExpansion> expansions;
  Meter& meter;
  Policy policy;
};

}  // namespace kerneltd::lattice

#endif  // CORE_MARKOV_LATTICE_SOLVE_POLICY_ITERATION_H_
