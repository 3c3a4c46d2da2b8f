#include "core/solvers/online_td/transition_sampler.h"

#include <algorithm>
#include <utility>

#include "core/linalg/column_math.h"
#include "core/mdp/bellman.h"
#include "core/mdp/lookahead.h"
#include "core/solvers/least_squares/feature_space.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// The share of a path's moves that take any allowed action instead of the best.
constexpr double kExploration = 0.1;
// A path starts afresh at the rate of the discount, so that paths weigh states as values do, but
// at least this often, so that a poor policy cannot keep it in a corner.
constexpr double kLeastRestartRate = 1.0 / 256;
// With a horizon, paths start this many steps before the one being learned. Starting all at step 0
// would take time in the square of the horizon.
constexpr int kLeadSteps = 8;

enum Purpose { kShift, kNoise, kActions, kRestarts };

void Clamp(const Box& box, Columns& features) {
  for (size_t axis = 0; axis < box.size(); ++axis) {
    const auto [low, high] = box[axis];
    for (double& feature : features[axis]) feature = std::clamp(feature, low, high);
  }
}

// Replaces `to` by its first `kept` rows, followed by all those of `more`.
void KeepAndAppend(size_t kept, const Columns& more, Columns& to) {
  Columns joined(more.count(), kept + more.rows());
  for (size_t column = 0; column < more.count(); ++column) {
    if (kept > 0) std::copy_n(to[column].begin(), kept, joined[column].begin());
    std::ranges::copy(more[column], joined[column].begin() + kept);
  }
  to = std::move(joined);
}

}  // namespace

TransitionSampler::TransitionSampler(const Process& process, int step, Box box, Box next_box,
                                     Sampling sampling, bool paired, const RandomStream& random)
    : process_(process),
      step_(step),
      box_(std::move(box)),
      next_box_(std::move(next_box)),
      sampling_(sampling),
      random_(random),
      sobol_(
          process.spread_size() + (sampling == Sampling::kRegion ? process.shape().noise_size : 0),
          random.Substream(kShift)),
      batch_{.draws = paired ? 2U : 1U} {}

absl::Status TransitionSampler::Draw(size_t state_count, Learn learn) {
  return sampling_ == Sampling::kRegion ? DrawFromRegion(state_count, learn)
                                        : DrawFromPaths(state_count, learn);
}

std::optional<double> TransitionSampler::TakeEpisodeSteps() {
  if (arrivals_ == 0) return std::nullopt;
  const uint64_t moves = moves_made_ - std::exchange(moves_reported_, moves_made_);
  return static_cast<double>(moves) / static_cast<double>(std::exchange(arrivals_, 0));
}

absl::Status TransitionSampler::DrawFromRegion(size_t state_count, Learn learn) {
  const Process::Shape& shape = process_.shape();
  sobol_.Uniforms(points_used_, state_count, uniforms_);
  points_used_ += state_count;
  normals_.Resize(shape.noise_size, state_count);
  for (size_t draw = 0; draw < shape.noise_size; ++draw) {
    NormalQuantileEach(uniforms_[process_.spread_size() + draw], normals_[draw]);
  }
  // Dropping the last columns leaves the others in place.
  uniforms_.Resize(process_.spread_size(), state_count);
  process_.SpreadStates(step_, uniforms_, states_);
  KTD_RETURN_IF_ERROR(process_.Observe(step_, states_, now_));
  const RowsByAction allowed = AllowedRows(now_);
  for (int action = 0; action < shape.action_count; ++action) {
    if (allowed[action].empty()) continue;
    KTD_RETURN_IF_ERROR(Step(step_, action, allowed[action]));
    KTD_RETURN_IF_ERROR(learn(batch_, choices_));
  }
  return absl::OkStatus();
}

absl::Status TransitionSampler::DrawFromPaths(size_t state_count, Learn learn) {
  if (!process_.shape().horizon) {
    StartPaths(step_, state_count);
    return MovePaths(step_, learn);
  }
  preferred_.clear();
  const int first_step = std::max(step_ - kLeadSteps, 0);
  StartPaths(first_step, state_count);
  for (int step = first_step; step < step_ && !preferred_.empty(); ++step) {
    const auto ignore = [](const TransitionBatch&, std::span<int>) { return absl::OkStatus(); };
    KTD_RETURN_IF_ERROR(MovePaths(step, ignore));
  }
  // The paths that ended on the way leave room for states that no path has reached.
  StartPaths(step_, state_count);
  return MovePaths(step_, learn);
}

void TransitionSampler::StartPaths(int step, size_t count) {
  const size_t kept = std::min(preferred_.size(), count);
  selected_states_.Resize(process_.shape().state_size, 0);
  if (kept < count) {
    sobol_.Uniforms(points_used_, count - kept, uniforms_);
    points_used_ += count - kept;
    process_.SpreadStates(step, uniforms_, selected_states_);
  }
  KeepAndAppend(kept, selected_states_, states_);
  preferred_.resize(count, kStop);
}

RowsByAction TransitionSampler::ChooseActions() const {
  const int action_count = process_.shape().action_count;
  if (action_count == 1) return AllowedRows(now_);
  Columns draws(2, preferred_.size());
  random_.Substream(kActions).Uniforms(moves_made_, draws);
  RowsByAction rows(action_count);
  std::vector<int> allowed;
  for (size_t row = 0; row < preferred_.size(); ++row) {
    int action = preferred_[row];
    if (action == kStop || draws[0][row] < kExploration) {
      allowed.clear();
      for (int other = 0; other < action_count; ++other) {
        if (now_.known_rewards[other][row] > -kInfinity) allowed.push_back(other);
      }
      if (allowed.empty()) continue;
      action = allowed[static_cast<size_t>(draws[1][row] * allowed.size())];
    }
    rows[action].push_back(row);
  }
  return rows;
}

absl::Status TransitionSampler::MovePaths(int step, Learn learn) {
  const Process::Shape& shape = process_.shape();
  KTD_RETURN_IF_ERROR(process_.Observe(step, states_, now_));
  const RowsByAction chosen = ChooseActions();
  normals_.Resize(shape.noise_size, preferred_.size());
  random_.Substream(kNoise).Normals(moves_made_, normals_);
  Columns restarts(1, preferred_.size());
  random_.Substream(kRestarts).Uniforms(moves_made_, restarts);
  moves_made_ += preferred_.size();
  const double restart_rate =
      shape.horizon ? 0 : std::max(1 - process_.Discount(0), kLeastRestartRate);

  Columns moved(shape.state_size, preferred_.size());
  std::vector<int> going_on;
  for (int action = 0; action < shape.action_count; ++action) {
    const std::vector<size_t>& rows = chosen[action];
    if (rows.empty()) continue;
    KTD_RETURN_IF_ERROR(Step(step, action, rows));
    KTD_RETURN_IF_ERROR(learn(batch_, choices_));
    for (size_t i = 0; i < batch_.rows(); i += batch_.draws) {
      const bool terminal = IsTerminal(batch_.next, i);
      arrivals_ += terminal ? 1 : 0;
      if (terminal || restarts[0][rows[i / batch_.draws]] < restart_rate) continue;
      for (size_t column = 0; column < moved.count(); ++column) {
        moved[column][going_on.size()] = batch_.transition.next_states[column][i];
      }
      going_on.push_back(choices_[i]);
    }
  }
  SliceRows(moved, 0, going_on.size(), states_);
  preferred_ = std::move(going_on);
  return absl::OkStatus();
}

absl::Status TransitionSampler::Step(int step, int action, std::span<const size_t> rows) {
  const bool paired = batch_.draws == 2;
  const bool all = rows.size() == states_.rows() && !paired;
  if (paired) {
    paired_rows_.clear();
    for (const size_t row : rows) paired_rows_.insert(paired_rows_.end(), {row, row});
    rows = paired_rows_;
  }
  if (!all) {
    SelectRows(states_, rows, selected_states_);
    SelectRows(normals_, rows, selected_normals_);
  }
  for (size_t i = 1; paired && i < selected_normals_.all().size(); i += 2) {
    selected_normals_.all()[i] *= -1;
  }
  KTD_RETURN_IF_ERROR(process_.Advance(step, all ? states_ : selected_states_, action,
                                       all ? normals_ : selected_normals_, batch_.transition));
  const int next_step = process_.shape().horizon ? step + 1 : 0;
  KTD_RETURN_IF_ERROR(process_.Observe(next_step, batch_.transition.next_states, batch_.next));
  SelectRows(now_.features, rows, batch_.features);
  Clamp(box_, batch_.features);
  Clamp(next_box_, batch_.next.features);
  const int action_count = process_.shape().action_count;
  batch_.outputs.resize(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    batch_.outputs[i] = now_.levels[rows[i]] * action_count + action;
  }
  choices_.assign(rows.size(), kStop);
  return absl::OkStatus();
}

}  // namespace kerneltd
