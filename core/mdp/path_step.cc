#include "core/mdp/path_step.h"

#include <algorithm>
#include <utility>

#include "core/mdp/lookahead.h"
#include "core/support/status_macros.h"

namespace kerneltd {

absl::Status StepPaths(const RowsByAction& rows, PathAdvance advance, Columns& states,
                       std::vector<size_t>& numbers) {
  Columns next(states.count(), CountRows(rows));
  std::vector<size_t> moved;
  moved.reserve(next.rows());
  Columns from;
  Transition transition;
  for (int action = 0; action < std::ssize(rows); ++action) {
    if (rows[action].empty()) continue;
    SelectRows(states, rows[action], from);
    KTD_RETURN_IF_ERROR(advance(action, from, transition));
    for (size_t i = 0; i < next.count(); ++i) {
      std::ranges::copy(transition.next_states[i], next[i].begin() + moved.size());
    }
    for (size_t row : rows[action]) moved.push_back(numbers[row]);
  }
  states = std::move(next);
  numbers = std::move(moved);
  return absl::OkStatus();
}

}  // namespace kerneltd
