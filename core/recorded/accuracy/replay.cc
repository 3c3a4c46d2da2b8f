#include "core/recorded/accuracy/replay.h"

#include <algorithm>
#include <cmath>

#include "core/kernels/expansion_evaluator.h"
#include "core/mdp/lookahead.h"
#include "core/recorded/learners/step_slope.h"
#include "core/solvers/least_squares/feature_space.h"

namespace kerneltd {
namespace {

// A step is drawn from this many nearest rows. A state is in a gap if the nearest is over twice as
// far from it as the last of them is from that row.
constexpr size_t kNeighbours = 6;
constexpr double kGapRatio = 2;
// Away from the rows the same ones stay nearest, and the mean of a few draws would act as a drift.
constexpr size_t kFarNeighbours = 96;

}  // namespace

Replay::Replay(const Record& record, std::span<const size_t> sample)
    : record_(record),
      metric_(AxisMetric(record.box, record.units)),
      actions_(record.action_count) {
  for (const size_t row : sample) {
    actions_[record.rows.actions[row]].rows.push_back(static_cast<uint32_t>(row));
  }
  Columns states;
  for (Action& action : actions_) {
    SelectRows(record.rows.states, std::vector<size_t>(action.rows.begin(), action.rows.end()),
               states);
    ApplyMetric(metric_, states, action.points);
    action.search = std::make_unique<NeighbourSearch>(action.points);
    action.slope = StepSlope(record, record.rows, action.rows);
  }
}

bool Replay::Step(Columns& states, size_t path, size_t action_index, uint64_t bits,
                  std::span<double> distances) {
  const Action& action = actions_[action_index];
  SliceRows(states, path, 1, state_);
  ApplyMetric(metric_, state_, point_);
  action.search->Find(point_, kNeighbours, found_);
  const double gap_share = GapShare(action);
  for (size_t axis = 0; axis < states.count(); ++axis) {
    const double offset = point_[axis][0] - action.points[axis][found_.indices.front()];
    distances[axis] = std::max(gap_share * std::abs(offset), Outside(axis));
  }
  if (std::ranges::max(distances) > 0) action.search->Find(point_, kFarNeighbours, found_);
  const size_t row = action.rows[found_.indices[bits % found_.per_point]];
  for (size_t axis = 0; axis < states.count(); ++axis) {
    state_[axis][0] -= record_.rows.states[axis][row];
  }
  ApplyMetric(action.slope, state_, point_);
  for (size_t axis = 0; axis < states.count(); ++axis) {
    const double next = record_.rows.next_states[axis][row] + point_[axis][0];
    states[axis][path] = std::clamp(next, record_.limits[axis].low, record_.limits[axis].high);
  }
  return !record_.rows.terminal[row];
}

double Replay::GapShare(const Action& action) const {
  const double nearest = std::sqrt(found_.squared_distances.front());
  // Only a state whose neighbours are all about as far can be in a gap.
  if (nearest <= std::sqrt(found_.squared_distances.back()) / kGapRatio) return 0;
  Columns row;
  SliceRows(action.points, found_.indices.front(), 1, row);
  Neighbours around;
  action.search->Find(row, kNeighbours, around);
  return std::max(0.0, 1 - kGapRatio * std::sqrt(around.squared_distances.back()) / nearest);
}

double Replay::Outside(size_t axis) const {
  const double state = state_[axis][0];
  const double margin = record_.Margin(axis);
  const auto [low, high] = record_.state_box[axis];
  return std::abs(state - std::clamp(state, low - margin, high + margin)) / record_.units[axis];
}

}  // namespace kerneltd
