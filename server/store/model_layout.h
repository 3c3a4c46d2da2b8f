#ifndef SERVER_STORE_MODEL_LAYOUT_H_
#define SERVER_STORE_MODEL_LAYOUT_H_

#include <cstddef>

#include "absl/status/statusor.h"
#include "core/solvers/kernel_model.h"
#include "kerneltd/storage/model_file.pb.h"

namespace kerneltd {

// Above any schedule or horizon. A step takes far more memory than its smallest record does bytes.
inline constexpr size_t kMaxStoredSteps = 200'000;

// Everything in `kernels` but the expansions themselves, bit for bit.
storage::ModelLayout ToLayout(const KernelModel& kernels);

// A model with no expansions yet. INVALID_ARGUMENT if the sizes disagree or pass the limit.
absl::StatusOr<KernelModel> FromLayout(const storage::ModelLayout& layout);

}  // namespace kerneltd

#endif  // SERVER_STORE_MODEL_LAYOUT_H_
