#include "core/recorded/action_support.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/mdp/lookahead.h"
#include "core/support/interruption.h"
#include "core/support/interval.h"

namespace kerneltd {
namespace {

// An action that is tried one time in twenty is missing from this many rows one time in 170.
constexpr double kTellingRows = 100;
// Among many actions each is rare, so it takes this many rows for each.
constexpr double kTellingRowsPerAction = 10;
// If the action is elsewhere so common that this many rows were to be expected, fewer tell.
constexpr double kTellingAbsence = 25;
// Of the table that the tree is grown on.
constexpr size_t kMostEntries = 1 << 20;
constexpr size_t kRowsPerPoll = 1 << 16;
// Of the spread of the values, or of their size if they have none.
constexpr double kDemotion = 0.01;
constexpr double kLeastDemotion = 1e-6;

}  // namespace

ActionSupport::ActionSupport(const RecordedRows& rows, size_t action_count,
                             std::span<const size_t> sample)
    : action_count_(action_count) {
  if (action_count == 1) return;
  const size_t stride = sample.size() * (action_count + rows.states.count()) / kMostEntries + 1;
  std::vector<size_t> kept;
  for (size_t i = 0; i < sample.size(); i += stride) kept.push_back(sample[i]);
  Columns states;
  SelectRows(rows.states, kept, states);
  Columns taken(action_count, kept.size());
  for (size_t i = 0; i < kept.size(); ++i) taken[rows.actions[kept[i]]][i] = 1;
  std::iota(kept.begin(), kept.end(), 0);
  RegressionTree tree(states, taken, kept, /*degree=*/0);
  if (tree.leaf_count() == 1) return;

  std::vector<double> in_leaf(tree.leaf_count());
  std::vector<double> shares(action_count);
  offered_.resize(tree.leaf_count() * action_count);
  for (size_t row = 0; row < rows.size(); ++row) {
    const size_t leaf = tree.Leaf(RegressionTree::RowOf(rows.states, row));
    ++in_leaf[leaf];
    shares[rows.actions[row]] += 1 / static_cast<double>(rows.size());
    offered_[leaf * action_count + rows.actions[row]] = true;
    if (row % kRowsPerPoll == 0 && Interrupted()) return;
  }
  const double telling =
      std::max(kTellingRows, kTellingRowsPerAction * static_cast<double>(action_count));
  for (size_t i = 0; i < offered_.size(); ++i) {
    const double seen = in_leaf[i / action_count];
    if (seen < telling && seen * shares[i % action_count] < kTellingAbsence) {
      offered_[i] = true;
    }
  }
  if (std::ranges::count(offered_, false) > 0) tree_ = std::move(tree);
}

size_t ActionSupport::Best(const Columns& values, const Columns& states, size_t row) const {
  size_t best = action_count_;
  for (size_t action = 0; action < action_count_; ++action) {
    const bool better = best == action_count_ || values[action][row] > values[best][row];
    if (better && Offers(action, states, row)) best = action;
  }
  return best;
}

void ActionSupport::Demote(const Columns& states, std::span<double> values) const {
  if (!tree_ && table_ == nullptr) return;
  const size_t count = states.rows();
  std::vector<double> least(count, kInfinity);
  for (size_t i = 0; i < values.size(); ++i) {
    if (!Offers(i / count, states, i % count)) continue;
    least[i % count] = std::min(least[i % count], values[i]);
  }
  const auto [low, high] = std::ranges::minmax(least);
  const double margin =
      kDemotion * (high - low) + kLeastDemotion * (high == 0 ? 1 : std::abs(high));
  for (size_t i = 0; i < values.size(); ++i) {
    if (!Offers(i / count, states, i % count)) values[i] = least[i % count] - margin;
  }
}

}  // namespace kerneltd
