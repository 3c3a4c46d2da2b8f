#ifndef CORE_RECORDED_RECORDED_TRAINING_H_
#define CORE_RECORDED_RECORDED_TRAINING_H_

#include "absl/status/statusor.h"
#include "core/recorded/recorded_problem.h"
#include "core/solvers/training.h"

namespace kerneltd {

// Learning from observed transitions. These have the contracts of their namesakes in core/model.h.
absl::StatusOr<TrainingCost> PlanTraining(const RecordedProblem& problem,
                                          const SolverOptions& options);
absl::StatusOr<Solution> Train(const RecordedProblem& problem, const SolverOptions& options,
                               const TrainingContext& context = {});

}  // namespace kerneltd

#endif  // CORE_RECORDED_RECORDED_TRAINING_H_
