#ifndef CORE_MARKOV_LATTICE_ANALYSIS_ACTION_PROGRAM_H_
#define CORE_MARKOV_LATTICE_ANALYSIS_ACTION_PROGRAM_H_

#include <cstddef>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/formula/expression_graph.h"
#include "core/formula/program.h"
#include "core/markov/problem/markov_programs.h"
#include "core/support/columns.h"

namespace kerneltd::lattice {

// Computes formulas of the state, the action and the step for every action in a batch of states.
// What reads no state is computed once for each action, and what reads no action once for each
// state. Immutable.
class ActionProgram {
 public:
  // `outputs` has a list for each of `actions`. One with an empty list is passed over.
  ActionProgram(const ExpressionGraph& graph, std::span<const MarkovPrograms::Action> actions,
                const std::vector<std::vector<NodeId>>& outputs);

  // Calls `visit` for each action in turn, with a column for each of its outputs.
  void Run(int step, const Columns& states,
           absl::FunctionRef<void(size_t action, const Columns& outputs)> visit) const;

  // Roughly the nanoseconds for one state, over all actions.
  double work() const { return work_; }

 private:
  static constexpr size_t kPassedOver = ~size_t{0};

  Columns action_values_;
  Program by_action_;
  Program by_state_;
  std::vector<Program> by_pair_;
  std::vector<size_t> program_of_action_;
  double work_ = 0;
};

}  // namespace kerneltd::lattice

#endif  // CORE_MARKOV_LATTICE_ANALYSIS_ACTION_PROGRAM_H_
