#ifndef CORE_SOLVERS_LEAST_SQUARES_FIXED_POINT_COLLOCATION_H_
#define CORE_SOLVERS_LEAST_SQUARES_FIXED_POINT_COLLOCATION_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "core/mdp/noise_quadrature.h"
#include "core/mdp/process.h"
#include "core/solvers/accuracy/expected_backups.h"
#include "core/solvers/accuracy/value_table.h"
#include "core/solvers/least_squares/fixed_point/dictionary.h"
#include "core/solvers/progress_monitor.h"

namespace kerneltd {

// Some rows of the Bellman operator's derivative, with the place of each among the values.
struct DerivativeBlock {
  std::vector<uint32_t> places;
  SparseMatrix rows;
};

// The Bellman equation at one step, at a dictionary's points on every level. Values are laid out as
// the dictionary's are, with zeros where an action cannot be taken.
class Collocation {
 public:
  // Tells `dictionary` which values are in use. The references must outlive the result.
  static absl::StatusOr<Collocation> Create(const Process& process, int step,
                                            Dictionary& dictionary, ProgressMonitor& monitor);

  const Dictionary& dictionary() const { return dictionary_; }

  // The values that `expansion` has at the points. Zeros if it is null.
  Columns ValuesOf(const KernelExpansion* expansion) const;
  // `values`, but `elsewhere` for terminal states and actions that are not allowed.
  Columns WhereAllowed(const Columns& values, double elsewhere) const;

  // The right-hand side of the equation, where `next` gives the next step's continuation values.
  absl::StatusOr<Columns> Targets(const KernelExpansion* next,
                                  const NoiseQuadrature& quadrature) const;

  // The derivative of those in the dictionary's coefficients, under the policy of `next`.
  absl::StatusOr<std::vector<DerivativeBlock>> Derivative(const KernelExpansion& next,
                                                          const NoiseQuadrature& quadrature) const;

  // The best choice in each state, as Backup gives it.
  std::vector<int> Choices(const Columns& values) const;

 private:
  Collocation(const Process& process, int step, const Dictionary& dictionary,
              ProgressMonitor& monitor);

  // Where the value of an action in a row of `states_` is.
  size_t Place(size_t action, size_t row) const {
    return (row / points_ * action_count_ + action) * points_ + row % points_;
  }
  Columns Zeros() const;
  absl::Status Differentiate(const RowBlock& block, const ExpansionEvaluator& next,
                             const ValueTable* table, const NoiseQuadrature& quadrature,
                             DerivativeBlock& derivative) const;

  const Process& process_;
  int step_;
  const Dictionary& dictionary_;
  ProgressMonitor& monitor_;
  size_t points_;
  size_t action_count_;
  // The points, level after level.
  Columns states_;
  Observation observation_;
  RowsByAction allowed_;
};

}  // namespace kerneltd

#endif  // CORE_SOLVERS_LEAST_SQUARES_FIXED_POINT_COLLOCATION_H_
