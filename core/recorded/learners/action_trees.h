#ifndef CORE_RECORDED_LEARNERS_ACTION_TREES_H_
#define CORE_RECORDED_LEARNERS_ACTION_TREES_H_

#include <cstddef>
#include <span>
#include <vector>

#include "core/recorded/learners/regression_tree.h"
#include "core/recorded/recorded_rows.h"
#include "core/support/columns.h"

namespace kerneltd {

// A tree over a record's states for each action, or one for all if the rows show no difference
// between them. Sharing lets every action learn from all the rows what none of them controls.
class ActionTrees {
 public:
  // `targets` has a row for each of `recorded`. The rest is as for a RegressionTree.
  ActionTrees(const RecordedRows& recorded, size_t action_count, const Columns& targets,
              std::span<const size_t> rows, int degree);

  // Leaves are numbered through all the trees.
  size_t leaf_count() const { return first_leaves_.back(); }
  size_t Leaf(size_t action, const RegressionTree::Point& state) const {
    return first_leaves_[TreeOf(action)] + trees_[TreeOf(action)].Leaf(state);
  }
  double Predict(size_t action, const RegressionTree::Point& state) const {
    return trees_[TreeOf(action)].Predict(state);
  }

 private:
  size_t TreeOf(size_t action) const { return trees_.size() == 1 ? 0 : action; }

  std::vector<RegressionTree> trees_;
  std::vector<size_t> first_leaves_ = {0};
};

}  // namespace kerneltd

#endif  // CORE_RECORDED_LEARNERS_ACTION_TREES_H_
