#ifndef CORE_MDP_BELLMAN_H_
#define CORE_MDP_BELLMAN_H_

#include <span>

#include "core/mdp/process.h"
#include "core/support/columns.h"

namespace kerneltd {

// The choice to end the process, in place of an action.
inline constexpr int kStop = -1;

// The Bellman backup, for each row of a batch:
//
//   value = max(stop_value, max_a [known_reward_a + continuation_a]).
//
// `continuation` has a column per action, taken at each row's own level. `choices`, unless it is
// empty, gets the best action or kStop. Ties go to stopping, and then to the first action.
void Backup(const Observation& observation, const Columns& continuation, std::span<double> values,
            std::span<int> choices = {});

}  // namespace kerneltd

#endif  // CORE_MDP_BELLMAN_H_
