#include "core/markov/round_numbers.h"

#include <algorithm>
#include <cmath>

#include "core/markov/markov_spec.h"
#include "core/markov/state_layout.h"
#include "core/markov/value_jumps.h"
#include "core/sampling/sobol_points.h"

namespace kerneltd {

bool MayJumpAtRoundNumbers(const FormulaProcess& process) {
  const bool rough =
      ContinuousDraws(process.shape()) == 0 || JumpsBeforeTheDraw(process.problem().programs());
  return rough && FeatureAxisCount(process.axes()) > 0 && !IsDeterministicGoalTask(process);
}

Columns RoundStates(const FormulaProcess& process, size_t count, const RandomStream& random) {
  Columns states;
  SobolPoints(process.shape().state_size, random).Uniforms(0, count, states);
  for (size_t i = 0; i < states.count(); ++i) {
    const StateVariable& variable = process.problem().spec().state[i];
    const auto [low, high] = variable.box;
    const double spacing = std::max((high - low) / count, variable.integer ? 1.0 : 0.0);
    for (double& value : states[i]) value = std::lerp(low, high, value);
    RoundToDecimals(spacing, variable.box, states[i]);
    states[i].front() = low;
    states[i].back() = high;
  }
  return states;
}

}  // namespace kerneltd
