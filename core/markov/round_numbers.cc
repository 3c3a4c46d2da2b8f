#include "core/markov/round_numbers.h"

#include <algorithm>
#include <cmath>

#include "core/markov/markov_spec.h"
#include "core/markov/state_layout.h"
#include "core/sampling/sobol_points.h"
#include "core/solvers/lookahead.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

constexpr size_t kStates = 64;
// Errors are averaged in the fourth power, so the worst of this many is at most twice their mean.
constexpr size_t kStatesAtATime = 16;

bool MayJumpAtRoundNumbers(const FormulaProcess& process) {
  const Process::Shape& shape = process.shape();
  const size_t discrete_draws = std::ranges::count_if(
      shape.outcome_probabilities, [](const auto& outcomes) { return !outcomes.empty(); });
  return discrete_draws == shape.noise_size && FeatureAxisCount(process.axes()) > 0 &&
         !IsDeterministicGoalTask(process);
}

// Turns uniforms into multiples of the smallest power of ten that has no more multiples in the box
// than there are values. The first and the last become the box's ends.
void MakeRound(const StateVariable& variable, std::span<double> values) {
  const auto [low, high] = variable.box;
  const double spacing = std::max((high - low) / values.size(), variable.integer ? 1 : 1e-300);
  const double digits = std::ceil(std::log10(spacing));
  // Dividing by 10 gives the 0.3 that a user would type, and multiplying by 0.1 does not.
  const double power = std::pow(10, std::abs(digits));
  for (double& value : values) {
    const double x = std::lerp(low, high, value);
    value = std::clamp(digits < 0 ? std::round(x * power) / power : std::round(x / power) * power,
                       low, high);
  }
  values.front() = low;
  values.back() = high;
}

}  // namespace

absl::StatusOr<double> ErrorAtRoundNumbers(const FormulaProcess& process,
                                           std::span<const KernelExpansion> continuation,
                                           const AccuracyEffort& effort, const RandomStream& random,
                                           Pacer& pacer) {
  if (!MayJumpAtRoundNumbers(process)) return 0.0;
  Columns states;
  SobolPoints(process.shape().state_size, random).Uniforms(0, kStates, states);
  for (size_t i = 0; i < states.count(); ++i) {
    MakeRound(process.problem().spec().state[i], states[i]);
  }
  double worst = 0;
  Columns few;
  for (size_t first = 0; first < kStates; first += kStatesAtATime) {
    SliceRows(states, first, kStatesAtATime, few);
    const absl::StatusOr<Accuracy> accuracy =
        MeasureAccuracy(process, continuation, 0, few, effort, random, pacer);
    // A formula such as sin(x) / x has no value at one point, which need not fail the job.
    if (absl::IsInvalidArgument(accuracy.status())) continue;
    KTD_RETURN_IF_ERROR(accuracy.status());
    worst = std::max(worst, accuracy->error);
  }
  return worst;
}

}  // namespace kerneltd
