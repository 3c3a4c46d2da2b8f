#ifndef CORE_MDP_ACTION_ROWS_H_
#define CORE_MDP_ACTION_ROWS_H_

#include <cstddef>
#include <span>
#include <vector>

#include "core/mdp/process.h"

namespace kerneltd {

// For each action, some rows of a batch of states, in ascending order.
using RowsByAction = std::vector<std::vector<size_t>>;

RowsByAction AllowedRows(const Observation& observation);
// `choices` is as Backup gives it.
RowsByAction ChosenRows(std::span<const int> choices, int action_count);

size_t CountRows(const RowsByAction& rows);

}  // namespace kerneltd

#endif  // CORE_MDP_ACTION_ROWS_H_
