#ifndef CORE_MARKOV_LATTICE_SOLVE_LATTICE_SOLUTION_H_
#define CORE_MARKOV_LATTICE_SOLVE_LATTICE_SOLUTION_H_

#include <vector>

#include "absl/status/statusor.h"
#include "core/kernels/kernel_expansion.h"
#include "core/markov/lattice/meter.h"
#include "core/markov/lattice/nodes/lattice.h"
#include "core/markov/lattice/solve/backup.h"
#include "core/support/columns.h"

namespace kerneltd::lattice {

// A problem solved on one lattice.
struct LatticeSolution {
  // The values at `step` in any states, and the best actions unless `actions` is empty. Returns the
  // states with their best controls.
  Columns Decide(const Analysis& analysis, int step, const Columns& states,
                 std::span<double> values, std::span<int16_t> actions = {}) const;

  Lattice lattice;
  // One for each of the analysis's terms.
  std::vector<KernelExpansion> expansions;
  // At the nodes, at step 0.
  std::vector<double> values;
  // For each variable and each cell of its axis, the likely error of interpolating there.
  std::vector<std::vector<double>> cell_errors;
  // The share of the values by which the iteration may have stopped short. Infinite if they are not
  // finite.
  double unsettled = 0;
  // For a long-run average. The expansions then give relative values, and `values` have it added.
  double gain = 0;
  Findings findings;
  // Whether curved tents would not settle, so that it was solved with straight ones.
  bool straightened = false;
  bool exact_quadrature = true;
  bool slow_chain = false;
  // What it took, as the meter counts.
  double work = 0;
  double samples = 0;
};

// Sweeps back from the horizon, or else iterates to `precision`, a share of the values, from
// `start` unless that is null. Fails as a Backup or an Integration does.
absl::StatusOr<LatticeSolution> SolveOn(const Analysis& analysis, Lattice lattice,
                                        const LatticeSolution* start, double precision,
                                        Meter& meter);

}  // namespace kerneltd::lattice

#endif  // CORE_MARKOV_LATTICE_SOLVE_LATTICE_SOLUTION_H_
