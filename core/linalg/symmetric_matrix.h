#ifndef CORE_LINALG_SYMMETRIC_MATRIX_H_
#define CORE_LINALG_SYMMETRIC_MATRIX_H_

#include <optional>
#include <vector>

#include "core/support/columns.h"

namespace kerneltd {

struct Eigensystem {
  // Descending.
  std::vector<double> values;
  // A column of unit length for each.
  Columns vectors;
};

Eigensystem Diagonalise(const Columns& symmetric);

// L, in the lower half, such that L L' is `symmetric`. Absent unless that is positive definite to
// working precision.
std::optional<Columns> CholeskyFactor(Columns symmetric);

// Replaces each column b of `sides` by the x for which L L' x = b.
void CholeskySolve(const Columns& factor, Columns& sides);

}  // namespace kerneltd

#endif  // CORE_LINALG_SYMMETRIC_MATRIX_H_
