#include "core/recorded/extrapolation_error.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>
#include <vector>

#include "core/kernels/expansion_evaluator.h"
#include "core/kernels/neighbour_search.h"
#include "core/solvers/feature_space.h"
#include "core/solvers/lookahead.h"
#include "core/support/mean.h"
#include "core/support/power_mean.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// The paths make one move for this many rows, within limits, which is a small part of training.
constexpr size_t kRowsPerMove = 64;
constexpr size_t kFewestMoves = 512;
constexpr size_t kMostMoves = 4096;
constexpr size_t kFewestPaths = 8;
// They last this many times the steps that the discount looks ahead, if the moves allow.
constexpr double kHorizons = 2;
// A step is drawn from this many nearest rows. A state is in a gap if the nearest is over twice as
// far from it as the last of them is from that row.
constexpr size_t kNeighbours = 6;
constexpr double kGapRatio = 2;
// The range of evenly spread rewards, in their deviations.
constexpr double kRewardRange = 3.5;

// Where the process may end, a reward's whole size is at stake too.
double RewardRange(const Record& record, std::span<const size_t> sample) {
  std::vector<double> rewards;
  for (const size_t row : sample) rewards.push_back(record.rows.rewards[row]);
  const double mean = Mean(rewards);
  for (double& reward : rewards) reward -= mean;
  return std::max(kRewardRange * PowerMean(rewards, 2), record.ends ? std::abs(mean) : 0);
}

// Moves states as the nearest rows of a sample do.
class Replay {
 public:
  Replay(const Record& record, std::span<const size_t> sample)
      : record_(record),
        metric_(AxisMetric(record.box, record.units)),
        actions_(record.action_count) {
    for (const size_t row : sample) actions_[record.rows.actions[row]].rows.push_back(row);
    for (Action& action : actions_) {
      SelectRows(record.rows.states, action.rows, selected_);
      ApplyMetric(metric_, selected_, action.points);
      action.search = std::make_unique<NeighbourSearch>(action.points);
    }
  }

  struct Move {
    // In units: from the state to the box around the record, and from there to the rows.
    double outside;
    double gap;
    bool ended;
  };

  // Replaces a row of `states` by a next state. Whatever lies beyond the record is carried along.
  Move Step(Columns& states, size_t path, size_t action_index, uint64_t bits) {
    const Action& action = actions_[action_index];
    SliceRows(states, path, 1, selected_);
    ApplyMetric(metric_, selected_, point_);
    action.search->Find(point_, kNeighbours, found_);
    const size_t row = action.rows[found_.indices[bits % found_.per_point]];
    double gap = std::sqrt(found_.squared_distances.front());
    // Only a state whose neighbours are all about as far can be in a gap.
    if (gap > std::sqrt(found_.squared_distances.back()) / kGapRatio) {
      SliceRows(action.points, found_.indices.front(), 1, point_);
      action.search->Find(point_, kNeighbours, found_);
      gap -= kGapRatio * std::sqrt(found_.squared_distances.back());
    } else {
      gap = 0;
    }
    double outside = 0;
    for (size_t axis = 0; axis < states.count(); ++axis) {
      double& state = states[axis][path];
      const double margin = record_.Margin(axis);
      const auto [low, high] = record_.state_box[axis];
      const double beyond = state - std::clamp(state, low - margin, high + margin);
      outside = std::hypot(outside, beyond / record_.units[axis]);
      state = record_.rows.next_states[axis][row] + beyond;
    }
    return {outside, std::max(gap - outside, 0.0), record_.rows.terminal[row]};
  }

 private:
  struct Action {
    std::vector<size_t> rows;
    Columns points;
    std::unique_ptr<NeighbourSearch> search;
  };

  const Record& record_;
  Metric metric_;
  std::vector<Action> actions_;
  Columns selected_;
  Columns point_;
  Neighbours found_;
};

}  // namespace

absl::StatusOr<double> UncoveredError(const Record& record, const KernelExpansion& expansion,
                                      bool extrapolates, Pacer& pacer) {
  const size_t moves = std::clamp(record.rows.size() / kRowsPerMove, kFewestMoves, kMostMoves);
  const double horizon = 1 / (1 - record.discount);
  const size_t most_steps = moves / kFewestPaths;
  const auto steps =
      static_cast<size_t>(std::min<double>(std::ceil(kHorizons * horizon), most_steps));
  const size_t paths = moves / steps;
  const std::vector<size_t> sample = record.Sample(4 * moves, Record::kPaths);
  Replay replay(record, sample);
  const RandomStream random = record.random.Substream(Record::kPaths).Substream(0);
  std::vector<size_t> live(paths);
  for (size_t path = 0; path < paths; ++path) live[path] = path * record.probes.rows() / paths;
  Columns states;
  SelectRows(record.probes, live, states);
  std::iota(live.begin(), live.end(), 0);

  const ExpansionEvaluator evaluator(expansion);
  Columns values;
  std::vector<double> doubts(paths);
  double weight = 1;
  for (size_t step = 0; step < steps && !live.empty(); ++step, weight *= record.discount) {
    KTD_RETURN_IF_ERROR(pacer.Check());
    evaluator.Evaluate(states, values);
    // The later half of the steps stands for all those after it as well.
    const double rest = record.discount < 1 ? std::pow(record.discount, steps) * horizon : 0;
    const double counted = weight + (2 * step >= steps ? 2 * rest / static_cast<double>(steps) : 0);
    std::erase_if(live, [&](size_t path) {
      const auto [outside, gap, ended] =
          replay.Step(states, path, record.support.Best(values, states, path),
                      random.Bits(step * paths + path));
      doubts[path] += counted * (gap + outside * (extrapolates ? outside / (1 + 2 * outside) : 1));
      return ended;
    });
  }
  return RewardRange(record, sample) * PowerMean(doubts, 2);
}

}  // namespace kerneltd
