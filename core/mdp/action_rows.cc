#include "core/mdp/action_rows.h"

#include "core/mdp/bellman.h"

namespace kerneltd {

RowsByAction AllowedRows(const Observation& observation) {
  RowsByAction rows(observation.known_rewards.count());
  for (size_t action = 0; action < rows.size(); ++action) {
    const std::span<const double> rewards = observation.known_rewards[action];
    for (size_t row = 0; row < rewards.size(); ++row) {
      if (rewards[row] > -kInfinity) rows[action].push_back(row);
    }
  }
  return rows;
}

RowsByAction ChosenRows(std::span<const int> choices, int action_count) {
  RowsByAction rows(action_count);
  for (size_t row = 0; row < choices.size(); ++row) {
    if (choices[row] != kStop) rows[choices[row]].push_back(row);
  }
  return rows;
}

size_t CountRows(const RowsByAction& rows) {
  size_t count = 0;
  for (const std::vector<size_t>& own : rows) count += own.size();
  return count;
}

}  // namespace kerneltd
