#ifndef CORE_MARKOV_LATTICE_SOLVE_GMRES_H_
#define CORE_MARKOV_LATTICE_SOLVE_GMRES_H_

#include <cstddef>
#include <span>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/markov/lattice/meter.h"

namespace kerneltd::lattice {

using LinearMap = absl::FunctionRef<absl::Status(std::span<const double>, std::span<double>)>;

// Solves map(solution) = target by restarted GMRES, from zero. It stops when the residual is within
// `precision` of the target's length, after `most_steps`, or when the meter says to finish. Returns
// that share. Fails as `map` or `meter` does.
absl::StatusOr<double> SolveByGmres(LinearMap map, std::span<const double> target, double precision,
                                    int most_steps, Meter& meter, std::span<double> solution);

}  // namespace kerneltd::lattice

#endif  // CORE_MARKOV_LATTICE_SOLVE_GMRES_H_
