#include "core/solvers/backward_sweep.h"

namespace kerneltd {

absl::StatusOr<TrainingCost> PlanBackwardSweep(const Process::Shape&, const SolverOptions&) {
  return absl::UnimplementedError("least-squares TD has no backward sweep yet");
}

absl::StatusOr<Solution> SolveByBackwardSweep(const Process&, const SolverOptions&,
                                              const TrainingContext&) {
  return absl::UnimplementedError("least-squares TD has no backward sweep yet");
}

}  // namespace kerneltd
