#include "core/recorded/recorded_rows.h"

#include <algorithm>

#include "core/mdp/lookahead.h"

namespace kerneltd {

RecordedRows RecordedRows::Select(std::span<const size_t> listed) const {
  RecordedRows part{.negated = negated};
  SelectRows(states, listed, part.states);
  SelectRows(next_states, listed, part.next_states);
  for (const size_t row : listed) {
    part.actions.push_back(actions[row]);
    part.rewards.push_back(rewards[row]);
    part.terminal.push_back(terminal[row]);
    if (!weights.empty()) part.weights.push_back(weights[row]);
  }
  return part;
}

void RecordedRows::AddMissingActions(size_t action_count, std::vector<size_t>& listed) const {
  std::vector<bool> taken(action_count);
  for (const size_t row : listed) taken[actions[row]] = true;
  auto missing = std::ranges::count(taken, false);
  for (size_t row = 0; missing > 0 && row < size(); ++row) {
    if (taken[actions[row]]) continue;
    taken[actions[row]] = true;
    listed.push_back(row);
    --missing;
  }
}

}  // namespace kerneltd
