#ifndef CORE_MARKOV_LATTICE_ACCURACY_USUAL_REGIONS_H_
#define CORE_MARKOV_LATTICE_ACCURACY_USUAL_REGIONS_H_

#include <vector>

#include "absl/status/statusor.h"
#include "core/markov/lattice/meter.h"
#include "core/markov/lattice/solve/lattice_solution.h"
#include "core/support/interval.h"

namespace kerneltd::lattice {

// The box, and where the solution's policy soon leads from it, as the regions of a KernelModel.
// They lie within its domain. Fails as the meter does. Where the sampling solvers' pilot simulation
// cannot follow a problem, it also fails with INVALID_ARGUMENT if a formula does on the way.
absl::StatusOr<std::vector<Box>> UsualRegions(const Analysis& analysis,
                                              const LatticeSolution& solution, Meter& meter);

}  // namespace kerneltd::lattice

#endif  // CORE_MARKOV_LATTICE_ACCURACY_USUAL_REGIONS_H_
