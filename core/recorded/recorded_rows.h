#ifndef CORE_RECORDED_RECORDED_ROWS_H_
#define CORE_RECORDED_RECORDED_ROWS_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/support/columns.h"

namespace kerneltd {

inline constexpr size_t kMaxRecordedRows = 10'000'000;

// Observed transitions. Every member has an entry for each, and there is at least one for each
// action.
struct RecordedRows {
  size_t size() const { return rewards.size(); }
  double weight(size_t row) const { return weights.empty() ? 1 : weights[row]; }
  // A copy of the listed rows.
  RecordedRows Select(std::span<const size_t> listed) const;
  // Adds to `listed` the first row of each action that it lacks.
  void AddMissingActions(size_t action_count, std::vector<size_t>& listed) const;

  Columns states;
  Columns next_states;
  std::vector<uint32_t> actions;
  // To be maximised.
  std::vector<double> rewards;
  // Whether the process ended in the next state.
  std::vector<bool> terminal;
  // Whether `rewards` are the negatives of costs.
  bool negated = false;
  // Positive, or empty if the rows count alike. Every learner takes its means in proportion to
  // them.
  std::vector<double> weights;
};

}  // namespace kerneltd

#endif  // CORE_RECORDED_RECORDED_ROWS_H_
