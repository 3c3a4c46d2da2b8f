#include "core/recorded/record_learner.h"

#include <algorithm>
#include <cmath>

#include "core/kernels/expansion_evaluator.h"
#include "core/solvers/sample_ladder.h"
#include "core/support/distance.h"
#include "core/support/power_mean.h"
#include "core/support/status_macros.h"

namespace kerneltd {

std::vector<double> BestValues(const KernelExpansion& expansion, const Columns& states) {
  Columns outputs;
  ExpansionEvaluator(expansion).Evaluate(states, outputs);
  std::vector<double> values(states.rows(), -kInfinity);
  for (size_t action = 0; action < outputs.count(); ++action) {
    std::ranges::transform(values, outputs[action], values.begin(), std::ranges::max);
  }
  return values;
}

double ChangeFrom(const RecordFit* coarser, const RecordFit& fit) {
  return Distance(fit.probe_values, coarser != nullptr
                                        ? coarser->probe_values
                                        : std::vector<double>(fit.probe_values.size()));
}

absl::StatusOr<std::optional<std::vector<double>>> SolveResampled(
    const Record& record, const FiniteProblem& problem, const std::vector<double>& values,
    std::span<const double> extra_rewards, Pacer& pacer) {
  // A table's counts may be so large that a rough solve would not see their noise at all.
  const double tolerance = record.listing != nullptr ? kTableTolerance : kDefaultTolerance;
  std::vector<double> resampled = values;
  KTD_ASSIGN_OR_RETURN(bool settled, problem.Solve(pacer, resampled, extra_rewards, tolerance));
  // A stay that never ends is solved as a very long one, and so may settle.
  constexpr double kEndlessGrowth = 1000;
  settled = settled && PowerMean(resampled, 2) <= kEndlessGrowth * PowerMean(values, 2);
  if (settled || record.discount < 1) return resampled;
  resampled = values;
  KTD_ASSIGN_OR_RETURN(
      settled,
      problem.Solve(pacer, resampled, problem.KeepingToPolicy(values, extra_rewards), tolerance));
  return settled ? std::optional(resampled) : std::nullopt;
}

double NoiseFrom(std::span<const double> distances, std::span<const double> values) {
  return distances.empty() ? PowerMean(values, 2) : kNoiseFactor * PowerMean(distances, 2);
}

}  // namespace kerneltd
