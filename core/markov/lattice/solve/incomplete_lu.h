#ifndef CORE_MARKOV_LATTICE_SOLVE_INCOMPLETE_LU_H_
#define CORE_MARKOV_LATTICE_SOLVE_INCOMPLETE_LU_H_

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/linalg/sparse_matrix.h"
#include "core/markov/lattice/meter.h"

namespace kerneltd::lattice {

// The LU factors of I - P, less the entries that P lacks. They are exact for a chain that only
// drifts or only moves within a band, which are those that iteration is slowest on.
class IncompleteLu {
 public:
  // Each row of `chain` has its diagonal, and sums to less than 1. It must outlive the result.
  static absl::StatusOr<IncompleteLu> Of(const SparseMatrix& chain, Meter& meter);

  // Replaces a vector with about (I - P)^-1 times it.
  void Solve(std::span<double> vector) const;

 private:
  explicit IncompleteLu(const SparseMatrix& chain);

  const SparseMatrix* chain_;
  std::vector<double> factors_;
  // Where each row's diagonal is. It holds the pivot's reciprocal.
  std::vector<uint32_t> diagonals_;
};

}  // namespace kerneltd::lattice

#endif  // CORE_MARKOV_LATTICE_SOLVE_INCOMPLETE_LU_H_
