#ifndef CORE_KERNELS_EXPANSION_CHECK_H_
#define CORE_KERNELS_EXPANSION_CHECK_H_

#include <cstddef>

#include "absl/status/status.h"
#include "core/kernels/kernel_expansion.h"

namespace kerneltd {

// Limits that keep the cost of one evaluation bounded.
inline constexpr size_t kMaxLatticeDimensions = 3;
inline constexpr double kMaxLatticeBandwidth = 2;
inline constexpr int kMaxNeighbours = 256;

// INVALID_ARGUMENT, naming the part, unless the sizes agree and every number is finite, so that an
// ExpansionEvaluator is safe on it. Panels are refused: CheckPanels is for them.
absl::Status CheckExpansion(const KernelExpansion& expansion);

// The same for tents, so that a TentSum is safe on each output. A weight may be NaN, for no value.
absl::Status CheckTents(const KernelExpansion& expansion);

// The number of centres, in any layout.
size_t CentreCount(const KernelExpansion& expansion);

// The memory that it holds together with an ExpansionEvaluator of it, in any layout.
size_t ExpansionBytes(const KernelExpansion& expansion);

}  // namespace kerneltd

#endif  // CORE_KERNELS_EXPANSION_CHECK_H_
