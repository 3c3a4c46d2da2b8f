#ifndef CORE_SOLVERS_LEAST_SQUARES_KERNEL_BASIS_H_
#define CORE_SOLVERS_LEAST_SQUARES_KERNEL_BASIS_H_

#include <cstddef>
#include <optional>
#include <span>

#include "core/kernels/kernel_expansion.h"
#include "core/linalg/standardisation.h"
#include "core/sampling/random_stream.h"
#include "core/support/columns.h"

namespace kerneltd {

struct BasisOptions {
  KernelShape shape = KernelShape::kMultiquadric;
  // There are fewer if the points run out of distinct places.
  size_t centre_count = 64;
  // Each bandwidth is this many times the distance from its centre to the nearest others.
  double bandwidth_factor = 2;
  // One bandwidth for all instead, in the metric's coordinates.
  std::optional<double> bandwidth;
  // From 0 to 2.
  int trend_degree = 1;
};

// The functions that a regression combines: kernels, and then the terms of a trend. Immutable.
class KernelBasis {
 public:
  // Puts the centres on rows of `features`, spread out under `metric` and closer together where
  // `importance`, which is empty or positive for each row, is high.
  KernelBasis(const Columns& features, Metric metric, const BasisOptions& options,
              const RandomStream& random, std::span<const double> importance = {});

  size_t kernel_count() const;
  size_t size() const;

  // A column per function: its value at each row of `features`.
  void Design(const Columns& features, Columns& design) const;

  // `coefficients` has a column per output and a row per function.
  KernelExpansion Expansion(const Columns& coefficients) const;

 private:
  KernelShape shape_;
  Metric metric_;
  ScatteredCentres centres_;
  int trend_degree_;
  // The trend is in standardised features, which keeps the equations well conditioned.
  Standardisation standardisation_;
};

}  // namespace kerneltd

#endif  // CORE_SOLVERS_LEAST_SQUARES_KERNEL_BASIS_H_
