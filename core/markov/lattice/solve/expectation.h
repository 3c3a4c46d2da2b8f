#ifndef CORE_MARKOV_LATTICE_SOLVE_EXPECTATION_H_
#define CORE_MARKOV_LATTICE_SOLVE_EXPECTATION_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/linalg/sparse_matrix.h"
#include "core/markov/lattice/meter.h"
#include "core/markov/lattice/nodes/lattice.h"
#include "core/markov/lattice/solve/integration.h"

namespace kerneltd::lattice {

// Takes values at a lattice's states to their expectations at its post-decision nodes, by applying
// each block's matrix along its own axes. Its methods fail as an Integration's do.
class Expectation {
 public:
  // The arguments must outlive this.
  Expectation(const Analysis& analysis, const Lattice& lattice, Meter& meter);

  // Builds the matrices, or again those that read the step. Returns whether any changed.
  absl::StatusOr<bool> MoveTo(int step);

  // Without `curved` the tents are straight, which makes this a Markov chain's expectation.
  absl::Status Apply(std::span<const double> values, bool curved, std::span<double> expected);

  // For each post-decision node. Empty if there are none.
  std::vector<Flaws> FindFlaws() const;

  // That chain's matrix after `policy`, which leads from states to post-decision nodes. Absent if
  // it would have more than `most` terms.
  absl::StatusOr<std::optional<SparseMatrix>> After(const SparseMatrix& policy, double most);

  bool exact() const;

 private:
  struct Factor {
    Integration integration;
    TransitionMatrix matrix;
    bool timed = false;
    // The post-decision nodes that this block adds to those of the blocks before it.
    size_t own_rows = 1;
    // For each of theirs, the first row for its values of the features that they share.
    std::vector<uint32_t> first_rows;
  };

  absl::Status ApplyFactor(const Factor& factor, std::span<const double> values, bool curved,
                           std::span<double> results);
  // Calls `visit(factor, row)`, the last factor first. Returns the node's index along the axes of
  // the blocks with no draw.
  template <typename Visit>
  size_t ForRows(size_t node, Visit visit) const;

  Meter& meter_;
  size_t node_count_;
  // One for each block that has draws. The others' axes follow, and have this many nodes.
  std::vector<Factor> factors_;
  size_t plain_count_ = 1;
  std::vector<double> buffers_[2];
  std::vector<std::vector<double>> curvatures_;
};

}  // namespace kerneltd::lattice

#endif  // CORE_MARKOV_LATTICE_SOLVE_EXPECTATION_H_
