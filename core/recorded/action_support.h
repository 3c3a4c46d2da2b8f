#ifndef CORE_RECORDED_ACTION_SUPPORT_H_
#define CORE_RECORDED_ACTION_SUPPORT_H_

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "core/recorded/learners/regression_tree.h"
#include "core/recorded/learners/transition_table.h"
#include "core/recorded/recorded_rows.h"
#include "core/support/columns.h"

namespace kerneltd {

// Where a record offers each action. One that is never taken in a well recorded part of the states
// is most likely not allowed there, and valuing it from elsewhere would sell from an empty store.
// Every state offers some action. Immutable.
class ActionSupport {
 public:
  // `sample` lists some of the rows, evenly spread. Obeys an InterruptionScope.
  ActionSupport(const RecordedRows& rows, size_t action_count, std::span<const size_t> sample);
  // A table says itself what each state allows. It must outlive this.
  ActionSupport(const TransitionTable& table, size_t action_count)
      : action_count_(action_count), table_(&table) {}

  bool Offers(size_t action, const Columns& states, size_t row) const {
    if (table_ != nullptr) return table_->Offers(action, states, row);
    return !tree_ ||
           offered_[tree_->Leaf(RegressionTree::RowOf(states, row)) * action_count_ + action];
  }

  // The offered action that has the largest of `values`, which has a column for each.
  size_t Best(const Columns& values, const Columns& states, size_t row) const;

  // Puts the value of each action that a state does not offer just below those of the others.
  // `values` has a run of one per state for each action.
  void Demote(const Columns& states, std::span<double> values) const;

 private:
  size_t action_count_;
  const TransitionTable* table_ = nullptr;
  // Absent if every action is offered everywhere.
  std::optional<RegressionTree> tree_;
  // Leaf after leaf.
  std::vector<bool> offered_;
};

}  // namespace kerneltd

#endif  // CORE_RECORDED_ACTION_SUPPORT_H_
