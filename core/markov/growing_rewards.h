#ifndef CORE_MARKOV_GROWING_REWARDS_H_
#define CORE_MARKOV_GROWING_REWARDS_H_

#include <cstddef>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "core/markov/formula_process.h"
#include "core/markov/refinement.h"
#include "core/solvers/training.h"

namespace kerneltd {

// A survey follows probability. Where rewards grow geometrically, as a growing firm's do, paths too
// rare or too late for it can still hold much of the value.

// The ends of the reach toward which the rewards grow geometrically.
std::vector<Side> GrowingSides(const FormulaProcess& process);

// Pushes those ends out until rough solutions on a lattice agree in the problem's box, and gives
// the refinement to go on with, which may have run. FAILED_PRECONDITION if they never agree.
// `spent` is as for a Refinement.
absl::StatusOr<std::unique_ptr<Refinement>> WidenForGrowth(FormulaProcess process,
                                                           const SolverOptions& options,
                                                           double& spent,
                                                           const TrainingContext& context);

}  // namespace kerneltd

#endif  // CORE_MARKOV_GROWING_REWARDS_H_
