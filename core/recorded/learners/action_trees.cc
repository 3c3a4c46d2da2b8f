#include "core/recorded/learners/action_trees.h"

#include <cmath>

#include "core/recorded/learners/moments.h"
#include "core/support/interruption.h"

namespace kerneltd {
namespace {

// With fewer rows no difference could show, so none may be ruled out.
constexpr size_t kRowsPerTerm = 4;
constexpr size_t kRowsPerPoll = 1 << 16;

// Whether a straight line for each action fits better than one for all, by Akaike's criterion.
bool DiffersByAction(const RecordedRows& recorded, size_t action_count, const Columns& targets,
                     std::span<const size_t> rows) {
  if (action_count == 1) return false;
  const Columns& states = recorded.states;
  const size_t regressors = 1 + states.count();
  if (rows.size() < kRowsPerTerm * regressors * action_count) return true;
  Moments whole(regressors, targets.count());
  std::vector<Moments> parts(action_count, whole);
  std::vector<double> terms(regressors + targets.count(), 1);
  for (size_t i = 0; i < rows.size(); ++i) {
    for (size_t k = 0; k < states.count(); ++k) {
      terms[1 + k] = states[k][rows[i]] - states[k][rows[0]];
    }
    for (size_t k = 0; k < targets.count(); ++k) {
      terms[regressors + k] = targets[k][rows[i]] - targets[k][rows[0]];
    }
    parts[recorded.actions[rows[i]]].Add(terms, recorded.weight(rows[i]));
    if ((i + 1) % kRowsPerPoll == 0 && Interrupted()) return false;
  }
  for (Moments& part : parts) {
    whole.Merge(part);
    part.Fit();
  }
  whole.Fit();
  const auto freedom = static_cast<double>((parts.size() - 1) * regressors);
  return SplittingGain(whole, parts, std::vector<double>(targets.count())) >
         2 * (freedom + std::log(targets.count()));
}

}  // namespace

ActionTrees::ActionTrees(const RecordedRows& recorded, size_t action_count, const Columns& targets,
                         std::span<const size_t> rows, int degree) {
  const Columns& states = recorded.states;
  if (!DiffersByAction(recorded, action_count, targets, rows)) {
    trees_.emplace_back(states, targets, rows, degree, recorded.weights);
    // A curve that the actions share can hide a small difference between them.
    if (action_count > 1 && degree > 0) {
      Columns residuals(1, targets.rows());
      for (const size_t row : rows) {
        residuals[0][row] = targets[0][row] - trees_[0].Predict(RegressionTree::RowOf(states, row));
        if (row % kRowsPerPoll == 0 && Interrupted()) break;
      }
      if (DiffersByAction(recorded, action_count, residuals, rows)) trees_.clear();
    }
  }
  if (trees_.empty()) {
    std::vector<std::vector<size_t>> own(action_count);
    for (const size_t row : rows) own[recorded.actions[row]].push_back(row);
    for (const std::vector<size_t>& some : own) {
      trees_.emplace_back(states, targets, some, degree, recorded.weights);
    }
  }
  for (const RegressionTree& tree : trees_) {
    first_leaves_.push_back(first_leaves_.back() + tree.leaf_count());
  }
}

}  // namespace kerneltd
