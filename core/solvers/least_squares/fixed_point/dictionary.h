#ifndef CORE_SOLVERS_LEAST_SQUARES_FIXED_POINT_DICTIONARY_H_
#define CORE_SOLVERS_LEAST_SQUARES_FIXED_POINT_DICTIONARY_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "core/kernels/kernel_expansion.h"
#include "core/linalg/sparse_matrix.h"
#include "core/solvers/progress_monitor.h"
#include "core/support/columns.h"

namespace kerneltd {

// Where some states go under a fixed policy: `nodes` next states for each, one after the other.
struct Successors {
  size_t nodes = 1;
  const Columns& features;
  // The output whose value each goes on with, or kStop.
  std::span<const int> outputs;
  // Probabilities times the discount.
  std::span<const double> weights;
};

// Kernels, with the points at which their combinations are fitted. Values at the points have a
// column per output and a row per point.
class Dictionary {
 public:
  virtual ~Dictionary() = default;

  // The points, as states at any one level and as features.
  virtual const Columns& states() const = 0;
  virtual const Columns& features() const = 0;

  // Says which values the calls below are to use, output after output. The others belong to
  // terminal states and to actions that are not allowed.
  virtual absl::Status UseOnly(const std::vector<bool>& used, ProgressMonitor& monitor) = 0;

  // Linear in `values`.
  virtual KernelExpansion Fit(const Columns& values) const = 0;

  // Newton's method needs the derivative of the successors' expected fitted value in the values at
  // the points, and a close one will do. It is the rows that Linearise appends, one for each state,
  // times the coefficients, column after column.
  virtual void Coefficients(const Columns& values, Columns& coefficients) const = 0;
  virtual void Linearise(const Successors& successors, RowBuilder& rows) const = 0;

  // The most entries that one successor adds to a row.
  virtual size_t entries_per_successor() const = 0;
  // Whether the coefficients of the values in use are those values themselves.
  virtual bool local() const = 0;
};

}  // namespace kerneltd

#endif  // CORE_SOLVERS_LEAST_SQUARES_FIXED_POINT_DICTIONARY_H_
