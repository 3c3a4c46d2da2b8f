#ifndef CORE_MARKOV_GROWING_REWARDS_H_
#define CORE_MARKOV_GROWING_REWARDS_H_

#include <cstddef>
#include <vector>

#include "absl/status/statusor.h"
#include "core/markov/formula_process.h"
#include "core/solvers/training.h"

namespace kerneltd {

// A survey follows probability. Where rewards grow geometrically, as a growing firm's do, paths too
// rare or too late for it can still hold much of the value.

// The ends of the reach toward which the rewards grow geometrically.
std::vector<Side> GrowingSides(const FormulaProcess& process);

// `process` with those ends pushed out, until rough solutions on a lattice agree in the problem's
// box. FAILED_PRECONDITION if they never do. Adds the share of the default samples that it
// takes to `spent`.
absl::StatusOr<FormulaProcess> WidenForGrowth(FormulaProcess process, double& spent,
                                              const TrainingContext& context);

}  // namespace kerneltd

#endif  // CORE_MARKOV_GROWING_REWARDS_H_
