#ifndef CORE_SOLVERS_INTERRUPTIBLE_TRAINING_H_
#define CORE_SOLVERS_INTERRUPTIBLE_TRAINING_H_

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/solvers/training.h"

namespace kerneltd {

// Runs `train` in an InterruptionScope that repeats its last report. After one directive to cancel,
// every later report gets the same, and the result is CANCELLED whatever `train` returns.
absl::StatusOr<Solution> TrainInterruptibly(
    const TrainingContext& context,
    absl::FunctionRef<absl::StatusOr<Solution>(const TrainingContext&)> train);

}  // namespace kerneltd

#endif  // CORE_SOLVERS_INTERRUPTIBLE_TRAINING_H_
