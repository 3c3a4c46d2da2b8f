#include "core/mdp/bellman.h"

#include <algorithm>

namespace kerneltd {

void Backup(const Observation& observation, const Columns& continuation, std::span<double> values,
            std::span<int> choices) {
  const size_t rows = values.size();
  std::copy_n(observation.stop_values.begin(), rows, values.begin());
  std::ranges::fill(choices, kStop);
  for (size_t action = 0; action < observation.known_rewards.count(); ++action) {
    const std::span<const double> known = observation.known_rewards[action];
    const std::span<const double> future = continuation[action];
    for (size_t row = 0; row < choices.size(); ++row) {
      const bool better = known[row] + future[row] > values[row];
      choices[row] = better ? static_cast<int>(action) : choices[row];
    }
    for (size_t row = 0; row < rows; ++row) {
      values[row] = std::max(values[row], known[row] + future[row]);
    }
  }
}

}  // namespace kerneltd
