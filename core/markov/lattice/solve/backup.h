#ifndef CORE_MARKOV_LATTICE_SOLVE_BACKUP_H_
#define CORE_MARKOV_LATTICE_SOLVE_BACKUP_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "core/kernels/kernel_expansion.h"
#include "core/linalg/sparse_matrix.h"
#include "core/markov/lattice/meter.h"
#include "core/markov/lattice/nodes/grid.h"
#include "core/markov/lattice/nodes/lattice.h"
#include "core/markov/lattice/solve/choices.h"

namespace kerneltd::lattice {

// What backups have met, other than values.
struct Findings {
  // The ends of the domain by which an allowed action leaves, and kUndefined if a formula fails at
  // a node outside the box.
  Flaws flaws = 0;
  // The largest in size of the rewards of going on, and of the values of ending.
  double largest_reward = 0;
  double largest_ending = 0;
  // Whether a search for controls was not complete.
  bool missed_jumps = false;
};

struct Policy {
  // At each node.
  std::vector<int16_t> actions;
  // For each batch of nodes, with the controls that they take.
  std::vector<Columns> controlled;
  // From the nodes to the post-decision nodes, with the discount. A node that ends has an empty
  // row.
  SparseMatrix moves;
  // Whether the last backup changed any action or control.
  bool changed = true;
  // If not empty, a node keeps its choice unless another is also worth more than this.
  std::span<const double> bars;
};

// The Bellman backup at every node of a lattice. It keeps what does not change from one to the
// next.
class Backup {
 public:
  // The arguments must outlive this.
  Backup(const Analysis& analysis, const Lattice& lattice, Meter& meter);

  // The flaws of the post-decision nodes, as Expectation gives them, from the next backup on.
  void SetFlaws(std::vector<Flaws> flaws);

  // `expansions` has one for each of the analysis's terms, filled for `step`, and is empty at the
  // horizon. It improves `policy` unless that is null. Fails as the meter does, or with
  // INVALID_ARGUMENT if a formula fails at a node in the box.
  absl::Status Run(int step, std::span<const KernelExpansion> expansions, bool curved,
                   std::span<double> values, Policy* policy = nullptr);

  const Findings& findings() const { return findings_; }

 private:
  struct Pass;

  absl::Status RunBatch(const Pass& pass, size_t batch, Findings& findings);
  Columns StatesOf(const Pass& pass, size_t batch, Findings& findings) const;
  void EndAtOpenEdges(const Columns& states, Choices& choices) const;
  absl::Status Inspect(const Pass& pass, const Columns& states, const Choices& choices,
                       Findings& findings) const;
  static void NoteLargest(const Choices& choices, Findings& findings);
  SparseMatrix Moves(const Choices& choices, std::span<const int16_t> actions) const;
  double Work(const Pass& pass) const;

  const Analysis& analysis_;
  const Lattice& lattice_;
  Meter& meter_;
  Batches batches_;
  bool timed_places_;
  bool timed_gains_;
  bool timed_rules_;
  // For each batch, if there is room.
  std::vector<Choices> kept_;
  bool has_run_ = false;
  // The post-decision axes along which some feature lies between nodes.
  AxisSet between_ = 0;
  std::vector<Flaws> flaws_;
  bool new_flaws_ = false;
  Findings findings_;
};

}  // namespace kerneltd::lattice

#endif  // CORE_MARKOV_LATTICE_SOLVE_BACKUP_H_
