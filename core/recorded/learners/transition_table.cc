#include "core/recorded/learners/transition_table.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/mdp/lookahead.h"
#include "core/solvers/kbrl/averager.h"
#include "core/support/interruption.h"

namespace kerneltd {
namespace {

// Six sixths, typed as 0.17, pass for 1.
constexpr double kRounding = 0.025;
// The states of sampled paths also lead to each other, but hardly any has a second row.
constexpr size_t kStatesPerBranching = 4;
// Too few to smooth over: averaging neighbours would only mix states that the rows tell apart.
constexpr size_t kFewRows = 128;
constexpr size_t kFewStates = 16;
constexpr size_t kRowsPerPoll = 1 << 14;

bool IsOne(double total) { return std::abs(total - 1) <= kRounding; }
bool MissesOne(double total) { return total > 0 && !IsOne(total); }

std::string StateText(const RecordedProblem& problem, const Columns& states, size_t row) {
  std::string text;
  for (size_t axis = 0; axis < states.count(); ++axis) {
    absl::StrAppendFormat(&text, "%s%s = %.10g", axis > 0 ? ", " : "", problem.state_names[axis],
                          states[axis][row]);
  }
  return text;
}

absl::Status WrongTotal(const RecordedProblem& problem, size_t row, size_t action, double total) {
  return absl::InvalidArgumentError(absl::StrCat(
      "recorded.weights sum to ", total, " at ", StateText(problem, problem.rows->states, row),
      problem.action_names.empty() ? "" : " under the action " + problem.action_names[action],
      ", but they are probabilities, which sum to 1 elsewhere"));
}

absl::Status MissingState(const RecordedProblem& problem, size_t row) {
  return absl::InvalidArgumentError(absl::StrCat(
      "recorded.next_states has ", StateText(problem, problem.rows->next_states, row),
      ", but the table has no row from that state: add its rows, or mark the rows that lead to it "
      "as terminal"));
}

}  // namespace

TransitionTable::TransitionTable(const RecordedRows& rows, size_t action_count)
    : rows_(&rows), action_count_(action_count), state_rows_(DistinctRows(rows.states)) {}

absl::StatusOr<std::optional<TransitionTable>> TransitionTable::Of(const RecordedProblem& problem) {
  const RecordedRows& rows = *problem.rows;
  const bool is_short = rows.size() <= kFewRows;
  if (rows.weights.empty() && !is_short) return std::nullopt;
  const size_t actions = std::max<size_t>(problem.action_names.size(), 1);
  TransitionTable table(rows, actions);
  if (table.size() * actions > kMostChoices) return std::nullopt;
  const size_t branching = table.SumWeights();
  const std::vector<size_t> leaving = table.RowsThatLeave();
  Columns unlisted;
  SelectRows(rows.next_states, leaving, unlisted);
  // Weighted draws from sampled states lead to more new states than they start from.
  const bool sampled = !leaving.empty() && DistinctRows(unlisted).size() > table.size();
  if (sampled || Interrupted()) return std::nullopt;

  const std::vector<double>& totals = table.totals_;
  const auto misses = std::ranges::count_if(totals, MissesOne);
  const bool whole = std::ranges::all_of(rows.weights, [](double w) { return w == std::floor(w); });
  const bool is_tiny = is_short && table.size() <= kFewStates;
  const bool branches = !rows.weights.empty() && branching * kStatesPerBranching >= table.size();
  if (!whole && branching > 0 && std::ranges::count_if(totals, IsOne) >= misses) {
    if (misses > 0) {
      const size_t choice = std::ranges::find_if(totals, MissesOne) - totals.begin();
      return WrongTotal(problem, table.state_rows_[choice / actions], choice % actions,
                        totals[choice]);
    }
    if (!leaving.empty()) return MissingState(problem, leaving.front());
  } else if (!leaving.empty() || !(is_tiny || branches)) {
    return std::nullopt;
  }
  table.weights_ = misses == 0 ? Weights::kProbabilities
                   : whole     ? Weights::kCounts
                               : Weights::kRelative;
  return table;
}

bool TransitionTable::Offers(size_t action, const Columns& states, size_t row) const {
  const std::optional<size_t> state = Find(states, row);
  return !state || totals_[*state * action_count_ + action] > 0;
}

std::optional<size_t> TransitionTable::Find(const Columns& states, size_t row) const {
  const auto first_difference = [&](size_t listed) {
    for (size_t axis = 0; axis < states.count(); ++axis) {
      const double difference = rows_->states[axis][listed] - states[axis][row];
      if (difference != 0) return difference;
    }
    return 0.0;
  };
  const auto found = std::ranges::lower_bound(state_rows_, 0.0, {}, first_difference);
  if (found == state_rows_.end() || first_difference(*found) != 0) return std::nullopt;
  return found - state_rows_.begin();
}

size_t TransitionTable::SumWeights() {
  totals_.resize(size() * action_count_);
  std::vector<bool> branches(size());
  for (size_t row = 0; row < rows_->size(); ++row) {
    if (row % kRowsPerPoll == 0 && Interrupted()) break;
    const size_t state = Find(rows_->states, row).value_or(0);
    totals_[state * action_count_ + rows_->actions[row]] += rows_->weight(row);
    if (row != state_rows_[state]) branches[state] = true;
  }
  return std::ranges::count(branches, true);
}

std::vector<size_t> TransitionTable::RowsThatLeave() const {
  std::vector<size_t> leaving;
  for (size_t row = 0; row < rows_->size(); ++row) {
    if (row % kRowsPerPoll == 0 && Interrupted()) break;
    if (!rows_->terminal[row] && !Find(rows_->next_states, row)) leaving.push_back(row);
  }
  return leaving;
}

}  // namespace kerneltd
