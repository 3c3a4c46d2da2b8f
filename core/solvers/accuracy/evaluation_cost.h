#ifndef CORE_SOLVERS_ACCURACY_EVALUATION_COST_H_
#define CORE_SOLVERS_ACCURACY_EVALUATION_COST_H_

#include <cmath>
#include <cstddef>
#include <variant>

#include "core/kernels/kernel_expansion.h"

namespace kerneltd {

// What `outputs` outputs take at one point, to within a small factor. Work is planned from these
// figures and never from a clock, which keeps results reproducible.

inline double LatticeNanoseconds(size_t dimensions, size_t outputs) {
  return 8.0 * dimensions + outputs * (3 + std::pow(16.0, dimensions) / 14);
}

inline double ScatteredNanoseconds(size_t centres, size_t dimensions, size_t outputs) {
  return 5.0 + centres * (8.0 + dimensions + outputs) / 32;
}

inline double EvaluationNanoseconds(const KernelExpansion& expansion, size_t outputs) {
  const auto* scattered = std::get_if<ScatteredCentres>(&expansion.centres);
  if (scattered == nullptr) return LatticeNanoseconds(expansion.feature_count, outputs);
  if (scattered->neighbours > 0) return scattered->neighbours * (50.0 + outputs);
  return ScatteredNanoseconds(scattered->bandwidths.size(), expansion.feature_count, outputs);
}

}  // namespace kerneltd

#endif  // CORE_SOLVERS_ACCURACY_EVALUATION_COST_H_
