#include "core/options/sampled/sampled_option.h"

namespace kerneltd {
namespace {
absl::Status NotBuilt() { return absl::UnimplementedError("options cannot be sampled yet"); }
}  // namespace

absl::StatusOr<TrainingCost> PlanSampledTraining(const OptionProblem&, const SolverOptions&) {
  return NotBuilt();
}

absl::StatusOr<Solution> TrainBySampling(const OptionProblem&, const SolverOptions&,
                                         const TrainingContext&) {
  return NotBuilt();
}

absl::StatusOr<std::unique_ptr<const OptionPricer>> CreateSampledPricer(const OptionProblem&,
                                                                        const KernelModel&) {
  return NotBuilt();
}

}  // namespace kerneltd
