#ifndef CORE_MDP_PATH_STEP_H_
#define CORE_MDP_PATH_STEP_H_

#include <cstddef>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "core/mdp/action_rows.h"
#include "core/mdp/process.h"
#include "core/support/columns.h"

namespace kerneltd {

// Draws the noise for the states that take an action, and makes their transition.
using PathAdvance =
    absl::FunctionRef<absl::Status(int action, const Columns& from, Transition& transition)>;

// Moves paths one step on. `states` and `numbers` have a row for each path, and are replaced by
// those of the paths in `rows`, action after action. Paths in no action's rows are dropped.
absl::Status StepPaths(const RowsByAction& rows, PathAdvance advance, Columns& states,
                       std::vector<size_t>& numbers);

}  // namespace kerneltd

#endif  // CORE_MDP_PATH_STEP_H_
