#ifndef CORE_MARKOV_LATTICE_BUDGET_H_
#define CORE_MARKOV_LATTICE_BUDGET_H_

#include <cstdint>
#include <optional>

#include "core/markov/lattice/nodes/lattice.h"
#include "core/markov/problem/markov_spec.h"
#include "core/solvers/training.h"

namespace kerneltd::lattice {

// What a run may spend, and what it aims for.
struct Budget {
  Budget(const MarkovSpec& spec, const SolverOptions& options);

  // The absolute error to aim for among values of this size. Zero to use all the samples.
  double Tolerance(double scale) const;
  // The share of such values to which each lattice is solved. Zero if their size is not yet known.
  double Precision(double scale) const;

  std::optional<double> tolerance;
  std::optional<uint64_t> samples;
  // As a Meter counts.
  double work = 0;
  SizeLimits first_limits;
  SizeLimits limits;
};

// What no estimate can do without may take this many times the budget's work.
inline constexpr double kOverdraft = 3;

}  // namespace kerneltd::lattice

#endif  // CORE_MARKOV_LATTICE_BUDGET_H_
