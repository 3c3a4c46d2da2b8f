#ifndef CORE_MARKOV_LATTICE_SOLVE_INTEGRATION_H_
#define CORE_MARKOV_LATTICE_SOLVE_INTEGRATION_H_

#include <cstddef>
#include <vector>

#include "absl/status/statusor.h"
#include "core/kernels/tents/tent_centres.h"
#include "core/linalg/sparse_matrix.h"
#include "core/markov/lattice/meter.h"
#include "core/markov/lattice/nodes/domain.h"
#include "core/markov/lattice/nodes/grid.h"
#include "core/markov/lattice/nodes/lattice.h"
#include "core/markov/lattice/quadrature/quadrature.h"

namespace kerneltd::lattice {

// What is amiss with a step: the ends of the domain by which it may leave, and this bit if a
// formula may have no value.
using Flaws = Ends;
inline constexpr Flaws kUndefined = Flaws{1} << 63;

// From the nodes of a block's features to those of its variables.
struct TransitionMatrix {
  // The first layer weighs values and is a Markov chain. The others weigh the curvatures along the
  // block's curved axes.
  SparseMatrix weights;
  // For each row.
  std::vector<Flaws> flaws;
};

// Runs one quadrature at every node of its features, at one step after another. Its methods fail as
// the meter does, or with RESOURCE_EXHAUSTED if the result is too large.
class Integration {
 public:
  // These are for a block and for a term of the reward. The arguments must outlive the result.
  static Integration OfBlock(const Analysis& analysis, const Lattice& lattice, size_t block,
                             Meter& meter);
  static Integration OfReward(const Analysis& analysis, const Lattice& lattice, size_t term,
                              Meter& meter);

  absl::StatusOr<TransitionMatrix> Transitions(int step);
  // NaN where the term may have no value.
  absl::Status Means(int step, std::span<double> means);

  // Whether a finer quadrature would have given the same so far.
  bool exact() const { return exact_; }
  const TentCentres& targets() const { return targets_; }

 private:
  using Consumer = absl::FunctionRef<absl::Status(size_t batch, Outcomes& outcomes)>;

  Integration(const Analysis& analysis, const QuadraturePlan& plan, int level, Meter& meter)
      : analysis_(analysis), plan_(plan), level_(level), meter_(meter) {}

  absl::StatusOr<Outcomes> Run(int step, size_t first, size_t count) const;
  absl::Status ChooseBatches(int step);
  absl::Status ForEachBatch(int step, Consumer consume);
  void MarkFlaws(Outcomes& outcomes, std::span<Flaws> flaws) const;
  SparseMatrix Scatter(const Outcomes& outcomes, size_t rows) const;

  const Analysis& analysis_;
  const QuadraturePlan& plan_;
  const int level_;
  Meter& meter_;
  TentCentres sources_;
  // For a block: its variables, their ranges and their axes.
  std::vector<size_t> variables_;
  Box ranges_;
  TentCentres targets_;

  Batches batches_;
  double outcomes_per_row_ = 0;
  bool exact_ = true;
};

}  // namespace kerneltd::lattice

#endif  // CORE_MARKOV_LATTICE_SOLVE_INTEGRATION_H_
