#ifndef CORE_OPTIONS_ENGINES_AMERICAN_VALUES_STORED_CHECKPOINTS_H_
#define CORE_OPTIONS_ENGINES_AMERICAN_VALUES_STORED_CHECKPOINTS_H_

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/kernels/kernel_expansion.h"
#include "core/options/engines/american/values/time_value.h"

namespace kerneltd {

// An expansion with GapCentres.
KernelExpansion ToExpansion(const Checkpoint& checkpoint);

// The expansions may come from a file: INVALID_ARGUMENT unless they are sound checkpoints before
// the expiry, latest first.
absl::StatusOr<std::vector<Checkpoint>> CheckpointsOf(std::span<const KernelExpansion> expansions,
                                                      double expiry);

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_AMERICAN_VALUES_STORED_CHECKPOINTS_H_
