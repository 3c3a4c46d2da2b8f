#ifndef CORE_RECORDED_LEARNERS_TRANSITION_TABLE_H_
#define CORE_RECORDED_LEARNERS_TRANSITION_TABLE_H_

#include <cstddef>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/recorded/recorded_problem.h"
#include "core/recorded/recorded_rows.h"
#include "core/support/columns.h"

namespace kerneltd {

// Rows that list a finite process whole: every state that they lead to has rows of its own, for
// just the actions that it allows. They are weighted, or else very few. Immutable.
class TransitionTable {
 public:
  // States times actions. More would take gigabytes to solve as a table.
  static constexpr size_t kMostChoices = 1 << 22;

  // What the weights of a state and action are. All are used in proportion.
  enum class Weights { kProbabilities, kCounts, kRelative };

  // Absent if the rows are rather a sample of the states. INVALID_ARGUMENT if they are plainly a
  // table of probabilities, but some do not sum to 1 or lead to a state that it lacks.
  // `problem.rows` must outlive the table. Obeys an InterruptionScope.
  static absl::StatusOr<std::optional<TransitionTable>> Of(const RecordedProblem& problem);

  size_t size() const { return state_rows_.size(); }
  Weights weights() const { return weights_; }

  // Of a row of `states`. True of every action in a state that is not listed.
  bool Offers(size_t action, const Columns& states, size_t row) const;

 private:
  TransitionTable(const RecordedRows& rows, size_t action_count);

  // The index of a row of `states` among the listed ones.
  std::optional<size_t> Find(const Columns& states, size_t row) const;
  // Fills `totals_`, and returns how many states have several rows.
  size_t SumWeights();
  // The rows that go on to a state that is not listed.
  std::vector<size_t> RowsThatLeave() const;

  const RecordedRows* rows_;
  size_t action_count_;
  // A row of each state, in ascending order of the states.
  std::vector<size_t> state_rows_;
  // The weight of each action of each state, state after state.
  std::vector<double> totals_;
  Weights weights_ = Weights::kRelative;
};

}  // namespace kerneltd

#endif  // CORE_RECORDED_LEARNERS_TRANSITION_TABLE_H_
