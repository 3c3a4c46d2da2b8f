#include "core/recorded/recorded_cells.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/kernels/expansion_evaluator.h"
#include "core/kernels/scattered/neighbour_search.h"
#include "core/mdp/lookahead.h"
#include "core/recorded/learners/step_slope.h"
#include "core/solvers/least_squares/feature_space.h"
#include "core/support/interruption.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// Few enough that the slowest searches still report in time.
constexpr size_t kRowsPerBatch = 256;
// Of each cell, to those that have too few. A search among all the rows would take longer to build
// than the rest of training does, and faster than the record grows.
constexpr size_t kRowsToLend = 8;
constexpr size_t kRowsPerPoll = 1 << 18;
// In units. A straight line is not trusted to carry a row farther.
constexpr double kLongestMove = 0.5;

}  // namespace

RecordedCells::RecordedCells(const Record& record, const RecordedRows& rows,
                             const std::vector<double>& units)
    : record_(record),
      rows_(rows),
      units_(units),
      metric_(AxisMetric(Box(units.size()), units)),
      actions_(record.action_count) {
  for (size_t row = 0; row < rows_.size(); ++row) {
    actions_[rows_.actions[row]].rows.push_back(static_cast<uint32_t>(row));
    if (row % kRowsPerPoll == 0 && Interrupted()) return;
  }
  for (Action& action : actions_) action.slope = StepSlope(record, rows_, action.rows);
}

absl::StatusOr<std::vector<uint32_t>> RecordedCells::Assign(const Averager& averager,
                                                            ProgressMonitor& monitor) const {
  std::vector<uint32_t> nearest(rows_.size());
  const size_t batches = (rows_.size() + kRowsPerBatch - 1) / kRowsPerBatch;
  KTD_RETURN_IF_ERROR(monitor.ForEach(batches, [&](size_t batch) {
    const size_t first = batch * kRowsPerBatch;
    Columns states;
    SliceRows(rows_.states, first, std::min(kRowsPerBatch, rows_.size() - first), states);
    std::ranges::copy(averager.Nearest(states), &nearest[first]);
    return absl::OkStatus();
  }));
  return nearest;
}

absl::StatusOr<FiniteProblem> RecordedCells::Aggregate(const Averager& averager,
                                                       const std::vector<uint32_t>& nearest,
                                                       size_t fewest_rows,
                                                       ProgressMonitor& monitor) const {
  const int action_count = static_cast<int>(actions_.size());
  FiniteProblem aggregated(averager.size(), action_count, record_.discount);
  for (int action = 0; action < action_count; ++action) {
    KTD_ASSIGN_OR_RETURN(const Members members, Gather(actions_[action], averager.features(),
                                                       nearest, fewest_rows, monitor));
    KTD_RETURN_IF_ERROR(AggregateAction(action, members, averager, monitor, aggregated));
  }
  return aggregated;
}

absl::StatusOr<RecordedCells::Members> RecordedCells::Gather(const Action& action,
                                                             const Columns& centres,
                                                             const std::vector<uint32_t>& nearest,
                                                             size_t fewest_rows,
                                                             ProgressMonitor& monitor) const {
  std::vector<std::vector<uint32_t>> cells(centres.rows());
  for (size_t i = 0; i < action.rows.size(); ++i) {
    cells[nearest[action.rows[i]]].push_back(action.rows[i]);
    if (i % kRowsPerPoll == 0) KTD_RETURN_IF_ERROR(monitor.Check());
  }
  std::vector<size_t> sparse;
  std::vector<size_t> candidates;
  for (size_t centre = 0; centre < cells.size(); ++centre) {
    const std::vector<uint32_t>& own = cells[centre];
    if (own.size() < fewest_rows) sparse.push_back(centre);
    candidates.insert(candidates.end(), own.begin(),
                      own.begin() + std::min(own.size(), kRowsToLend));
  }
  const std::vector<size_t> borrowed = NearestRows(candidates, centres, sparse, fewest_rows);
  KTD_RETURN_IF_ERROR(monitor.Check());
  auto next_borrowed = borrowed.begin();
  Members members;
  members.rows.reserve(action.rows.size());
  members.centres.reserve(action.rows.size());
  for (size_t centre = 0; centre < cells.size(); ++centre) {
    if (cells[centre].size() >= fewest_rows) {
      members.rows.insert(members.rows.end(), cells[centre].begin(), cells[centre].end());
    } else {
      const auto first =
          std::exchange(next_borrowed, next_borrowed + borrowed.size() / sparse.size());
      members.rows.insert(members.rows.end(), first, next_borrowed);
    }
    members.centres.resize(members.rows.size(), static_cast<uint32_t>(centre));
    if (centre % kRowsPerBatch == 0) KTD_RETURN_IF_ERROR(monitor.Check());
  }
  return members;
}

absl::Status RecordedCells::AggregateAction(int action, const Members& members,
                                            const Averager& averager, ProgressMonitor& monitor,
                                            FiniteProblem& aggregated) const {
  const size_t size = members.rows.size();
  std::array<double, kRowsPerBatch> rewards;
  Links links;
  for (size_t i = 0; i < size; ++i) {
    const size_t point = i % kRowsPerBatch;
    if (point == 0) {
      const size_t count = std::min(kRowsPerBatch, size - i);
      averager.Link(MovedNextStates(actions_[action], members, i, count, averager.features()),
                    links);
      // The rows are scattered, and a loop of nothing but loads overlaps their cache misses.
      for (size_t k = 0; k < count; ++k) rewards[k] = rows_.rewards[members.rows[i + k]];
      KTD_RETURN_IF_ERROR(monitor.Check());
    }
    const double reward = rewards[point];
    const double weight = rows_.weight(members.rows[i]);
    if (rows_.terminal[members.rows[i]]) {
      aggregated.AddEndingDraw(reward, weight);
    } else {
      aggregated.AddDraw(reward, links, point, 0, weight);
    }
    const size_t centre = members.centres[i];
    if (i + 1 < size && members.centres[i + 1] == centre) continue;
    aggregated.Close(centre, action,
                     record_.support.Offers(action, averager.features(), centre) ? 0 : -kInfinity);
  }
  return absl::OkStatus();
}

std::vector<size_t> RecordedCells::NearestRows(const std::vector<size_t>& candidates,
                                               const Columns& centres,
                                               const std::vector<size_t>& sparse,
                                               size_t count) const {
  if (sparse.empty()) return {};
  Columns states;
  Columns points;
  SelectRows(rows_.states, candidates, states);
  ApplyMetric(metric_, states, points);
  const NeighbourSearch search(points);
  std::vector<size_t> rows;
  Neighbours found;
  for (size_t first = 0; first < sparse.size() && !Interrupted(); first += kRowsPerBatch) {
    SelectRows(centres,
               std::span(sparse).subspan(first, std::min(kRowsPerBatch, sparse.size() - first)),
               states);
    ApplyMetric(metric_, states, points);
    search.Find(points, count, found);
    for (const uint32_t index : found.indices) rows.push_back(candidates[index]);
  }
  return rows;
}

Columns RecordedCells::MovedNextStates(const Action& action, const Members& members, size_t first,
                                       size_t count, const Columns& centres) const {
  const std::span rows(&members.rows[first], count);
  Columns moves(centres.count(), rows.size());
  for (size_t axis = 0; axis < centres.count(); ++axis) {
    const double longest = kLongestMove * units_[axis];
    for (size_t i = 0; i < rows.size(); ++i) {
      moves[axis][i] =
          std::clamp(centres[axis][members.centres[first + i]] - rows_.states[axis][rows[i]],
                     -longest, longest);
    }
  }
  Columns moved;
  ApplyMetric(action.slope, moves, moved);
  for (size_t axis = 0; axis < centres.count(); ++axis) {
    for (size_t i = 0; i < rows.size(); ++i) moved[axis][i] += rows_.next_states[axis][rows[i]];
  }
  return moved;
}

}  // namespace kerneltd
