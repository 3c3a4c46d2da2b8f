#include "core/markov/round_numbers.h"

#include <algorithm>
#include <cmath>

#include "core/markov/markov_spec.h"
#include "core/markov/state_layout.h"
#include "core/markov/value_jumps.h"
#include "core/sampling/sobol_points.h"

namespace kerneltd {
namespace {

// Spacings from one round number to the next. Aligning costs up to one in this many points.
constexpr double kFewestSpacingsPerUnit = 4;
// A coarser axis cannot spare them.
constexpr int kFewestAlignedPoints = 16;
// Forgives an end that is a round number but for rounding. In spacings.
constexpr double kSlack = 1e-6;

}  // namespace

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

void AlignWithRoundNumbers(const FormulaProcess& process, Box& box, std::vector<int>& counts) {
  size_t feature = 0;
  for (const StateAxis& axis : process.axes()) {
    if (axis.levelled) continue;
    Interval& side = box[feature];
    int& count = counts[feature++];
    if (axis.scale > 0 || count < kFewestAlignedPoints) continue;
    const double finest = axis.range.width() / (count - 1);
    const double unit = std::pow(10, std::ceil(std::log10(kFewestSpacingsPerUnit * finest)));
    const double spacing = unit / std::floor(unit / finest);
    const double first = std::ceil(axis.range.low / spacing - kSlack);
    const double last = std::floor(axis.range.high / spacing + kSlack);
    // Far enough from zero, whole spacings cannot be counted.
    if (std::abs(last - first - count) > count / 2.0) continue;
    side = {first * spacing - axis.centre, last * spacing - axis.centre};
    count = static_cast<int>(last - first) + 1;
  }
}

}  // namespace kerneltd
