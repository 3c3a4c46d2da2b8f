#include "core/recorded/recorded_rows.h"

#include "core/solvers/lookahead.h"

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

}  // namespace kerneltd
