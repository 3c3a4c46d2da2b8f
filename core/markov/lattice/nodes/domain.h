#ifndef CORE_MARKOV_LATTICE_NODES_DOMAIN_H_
#define CORE_MARKOV_LATTICE_NODES_DOMAIN_H_

#include <cstddef>
#include <cstdint>

#include "core/markov/lattice/analysis/analysis.h"
#include "core/support/interval.h"

namespace kerneltd::lattice {

// Ends of the state variables' ranges, with a bit for each.
using Ends = uint64_t;
inline constexpr size_t kMaxLatticeVariables = 31;
inline Ends LowEnd(size_t variable) { return Bit(2 * variable); }
inline Ends HighEnd(size_t variable) { return Bit(2 * variable + 1); }

// The end of `range` that `value` is past by more than rounding, if any.
Ends EndPassed(size_t variable, Interval range, double value);

// The states that a lattice covers. A step that leaves it is cut short at its edge.
struct Domain {
  Box range;
  // Where a step is known to leave it.
  Ends open = 0;
};

// Moves each end by which the process leaves to about twice its distance from the box, and at least
// out to `wanted`, but no further than the process can go. It samples steps, and `leaks` are ends
// that a lattice has shown to be left, however rarely.
Domain Widen(const Analysis& analysis, const Box& range, Ends leaks, const Box& wanted);

}  // namespace kerneltd::lattice

#endif  // CORE_MARKOV_LATTICE_NODES_DOMAIN_H_
