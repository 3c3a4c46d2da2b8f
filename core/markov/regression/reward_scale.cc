#include "core/markov/regression/reward_scale.h"

#include <algorithm>
#include <cmath>

#include "core/markov/problem/markov_spec.h"
#include "core/mdp/lookahead.h"
#include "core/solvers/accuracy/expected_backups.h"

namespace kerneltd {

Columns BoxStates(const FormulaProcess& process) {
  constexpr size_t kStates = 64;
  return process.StatesIn(process.problem().spec().box(), kStates);
}

double LargestReward(const FormulaProcess& process, const Columns& states) {
  const Process::Shape& shape = process.shape();
  double largest = 0;
  const auto note = [&](std::span<const double> rewards) {
    for (double reward : rewards) {
      if (reward > -kInfinity) largest = std::max(largest, std::abs(reward));
    }
  };
  Observation observation;
  for (int step : {shape.horizon.value_or(0), shape.horizon.value_or(1) - 1}) {
    if (!process.Observe(step, states, observation).ok()) return 0;
    note(observation.stop_values);
  }
  const RowsByAction allowed = AllowedRows(observation);
  Columns selected;
  Transition transition;
  for (int action = 0; action < shape.action_count; ++action) {
    SelectRows(states, allowed[action], selected);
    const Columns normals(shape.noise_size, selected.rows());
    if (!process.Advance(shape.horizon.value_or(1) - 1, selected, action, normals, transition)
             .ok()) {
      return 0;
    }
    note(observation.known_rewards[action]);
    note(transition.drawn_rewards);
  }
  return largest;
}

double StepsThatCount(const Process& process) {
  const double discounted = 1 / (1 - process.Discount(0));
  const std::optional<int> horizon = process.shape().horizon;
  return horizon ? std::min<double>(discounted, *horizon) : discounted;
}

}  // namespace kerneltd
