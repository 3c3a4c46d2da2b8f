#include "core/solvers/accuracy/value_table.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "core/mdp/lifetime.h"
#include "core/solvers/accuracy/evaluation_cost.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

constexpr size_t kGridPoints = 1 << 12;
constexpr size_t kMaxEntries = 1 << 21;
// With fewer, interpolating saves too little.
constexpr int kFewestActionsOnAGrid = 6;
constexpr size_t kFewestLookupsPerEntry = 3;
// The error that interpolation may add to a value, over all the steps that it sums, as a share of
// it.
constexpr double kInterpolationError = 1e-5;
constexpr double kLookupNanoseconds = 25;
// The usual share of lookups that go to the model after all.
constexpr double kRoughShare = 0.05;
constexpr size_t kRowsPerTask = 256;

// The cubic through values[-1] to values[2], at `share` of the way from values[0] to values[1].
double Cubic(const double* values, double share) {
  const double left_bend = values[-1] - 2 * values[0] + values[1];
  const double right_bend = values[0] - 2 * values[1] + values[2];
  return values[0] + share * (values[1] - values[0]) -
         share * (1 - share) / 6 * ((2 - share) * left_bend + (1 + share) * right_bend);
}

// The grid points at each level. Zero if the process does not suit a table.
size_t PointsPerLevel(const Process& process) {
  const std::optional<Box> box = process.FeatureBox();
  const Process::Shape& shape = process.shape();
  if (!box || box->size() > 1) return 0;
  if (box->empty()) return 1;
  const bool fits = shape.level_count * kGridPoints <= kMaxEntries;
  return fits && shape.action_count >= kFewestActionsOnAGrid ? kGridPoints : 0;
}

}  // namespace

Columns AtEveryLevel(const Process& process, Columns states) {
  Columns all(states.count(), states.rows() * process.shape().level_count);
  for (int level = 0; level < process.shape().level_count; ++level) {
    process.MoveToLevel(level, states);
    for (size_t i = 0; i < states.count(); ++i) {
      std::ranges::copy(states[i], &all[i][level * states.rows()]);
    }
  }
  return all;
}

double ValueTable::TransitionNanoseconds(const Process& process, double evaluation_nanoseconds) {
  const double direct = process.StepNanoseconds() + evaluation_nanoseconds;
  if (PointsPerLevel(process) == 0) return direct;
  // The step itself is about one action's share of the whole.
  const double share = kRoughShare + 1.0 / process.shape().action_count;
  return std::min(direct, kLookupNanoseconds + share * direct);
}

ValueTable::ValueTable(const Process& process, int step, const ExpansionEvaluator* continuation)
    : process_(process),
      step_(step),
      continuation_(continuation),
      shape_(process.shape()),
      points_(PointsPerLevel(process)) {
  const double kernels =
      continuation ? EvaluationNanoseconds(continuation->expansion(), shape_.action_count) : 0;
  nanoseconds_ = TransitionNanoseconds(process, kernels);
  shape_.action_count = 0;
  if (points_ > 1) side_ = process.FeatureBox()->front();
}

absl::StatusOr<std::unique_ptr<ValueTable>> ValueTable::CreateIfWorthwhile(
    const Process& process, int step, const ExpansionEvaluator* continuation, size_t lookups,
    ProgressMonitor& monitor) {
  const size_t entries = PointsPerLevel(process) * process.shape().level_count;
  if (entries == 0 || lookups < kFewestLookupsPerEntry * entries) return nullptr;
  std::unique_ptr<ValueTable> table(new ValueTable(process, step, continuation));
  KTD_RETURN_IF_ERROR(table->Fill(monitor));
  table->FindRoughPoints();
  return table;
}

absl::Status ValueTable::Fill(ProgressMonitor& monitor) {
  Columns features(1, points_);
  for (size_t point = 0; points_ > 1 && point < points_; ++point) {
    features[0][point] = std::lerp(side_.low, side_.high, point / (points_ - 1.0));
  }
  Columns grid;
  process_.StatesAt(features, grid);
  const Columns states = AtEveryLevel(process_, std::move(grid));
  values_.resize(states.rows());
  choices_.resize(states.rows());
  return monitor.ForEach((states.rows() + kRowsPerTask - 1) / kRowsPerTask, [&](size_t task) {
    const size_t first = task * kRowsPerTask;
    Columns slice;
    SliceRows(states, first, std::min(kRowsPerTask, states.rows() - first), slice);
    GreedyValues greedy;
    KTD_RETURN_IF_ERROR(Lookahead(process_).EvaluateGreedily(step_, slice, continuation_, greedy));
    std::ranges::copy(greedy.values, &values_[first]);
    std::ranges::copy(greedy.choices, &choices_[first]);
    return absl::OkStatus();
  });
}

// Between two points, the cubic through them and their neighbours is off by a fortieth of the
// fourth difference, or a few times that at a kink.
void ValueTable::FindRoughPoints() {
  rough_.assign(values_.size(), points_ > 1);
  const double steps = shape_.horizon ? std::min<double>(*shape_.horizon, kUsualLife) : kUsualLife;
  const double allowance = 8 * kInterpolationError * std::max(1 - process_.Discount(0), 1 / steps);
  for (size_t first = 0; first < values_.size(); first += points_) {
    for (size_t i = first + 2; i + 2 < first + points_; ++i) {
      const double difference =
          values_[i - 2] + values_[i + 2] + 6 * values_[i] - 4 * (values_[i - 1] + values_[i + 1]);
      rough_[i] = !(std::abs(difference) <= allowance * std::abs(values_[i]));
    }
  }
}

absl::Status ValueTable::EvaluateGreedily(const Columns& states, GreedyValues& greedy) const {
  std::vector<char> beyond;
  process_.Place(states, greedy.observation, beyond);
  greedy.values.resize(states.rows());
  greedy.choices.resize(states.rows());
  const std::span<const double> features = greedy.observation.features[0];
  const double density = points_ > 1 ? (points_ - 1) / side_.width() : 0;
  const int reach = points_ > 1 ? 1 : 0;
  std::vector<size_t> inexact;
  for (size_t row = 0; row < states.rows(); ++row) {
    const double position = (features[row] - side_.low) * density;
    const int cell = std::min(static_cast<int>(position), static_cast<int>(points_) - 1 - reach);
    const size_t left = greedy.observation.levels[row] * points_ + cell;
    if (beyond[row] != 0 || rough_[left] || rough_[left + reach]) {
      inexact.push_back(row);
      continue;
    }
    greedy.values[row] = points_ > 1 ? Cubic(&values_[left], position - cell) : values_[left];
    greedy.choices[row] = choices_[left];
  }
  if (inexact.empty()) return absl::OkStatus();
  Columns selected;
  SelectRows(states, inexact, selected);
  GreedyValues exact;
  KTD_RETURN_IF_ERROR(Lookahead(process_).EvaluateGreedily(step_, selected, continuation_, exact));
  for (size_t i = 0; i < inexact.size(); ++i) {
    greedy.values[inexact[i]] = exact.values[i];
    greedy.choices[inexact[i]] = exact.choices[i];
  }
  return absl::OkStatus();
}

void ValueTable::SpreadStates(int step, const Columns& uniforms, Columns& states) const {
  process_.SpreadStates(step, uniforms, states);
}

absl::Status ValueTable::Observe(int /*step*/, const Columns& states,
                                 Observation& observation) const {
  GreedyValues greedy{std::move(observation)};
  KTD_RETURN_IF_ERROR(EvaluateGreedily(states, greedy));
  observation = std::move(greedy.observation);
  observation.stop_values = std::move(greedy.values);
  observation.known_rewards.Resize(0, states.rows());
  return absl::OkStatus();
}

absl::Status ValueTable::Advance(int step, const Columns& states, int action,
                                 const Columns& normals, Transition& transition) const {
  return process_.Advance(step, states, action, normals, transition);
}

}  // namespace kerneltd
