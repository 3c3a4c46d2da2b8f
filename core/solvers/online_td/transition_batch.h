#ifndef CORE_SOLVERS_ONLINE_TD_TRANSITION_BATCH_H_
#define CORE_SOLVERS_ONLINE_TD_TRANSITION_BATCH_H_

#include <cstddef>
#include <vector>

#include "core/mdp/process.h"
#include "core/support/columns.h"

namespace kerneltd {

// Transitions under one action, in the order in which they are learned from.
struct TransitionBatch {
  size_t rows() const { return outputs.size(); }

  // This many rows in turn start from one state, and their mean target makes one update.
  size_t draws = 1;
  // Where each starts, and which of the expansion's outputs it tells of.
  Columns features;
  std::vector<int> outputs;
  Transition transition;
  // Of `transition.next_states`.
  Observation next;
};

}  // namespace kerneltd

#endif  // CORE_SOLVERS_ONLINE_TD_TRANSITION_BATCH_H_
