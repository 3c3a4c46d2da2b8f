#include "core/markov/exit_resolution.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "core/markov/markov_spec.h"
#include "core/markov/reward_scale.h"
#include "core/markov/state_layout.h"
#include "core/sampling/random_stream.h"
#include "core/solvers/expected_backups.h"
#include "core/solvers/lookahead.h"

namespace kerneltd {
namespace {

constexpr size_t kStates = 256;
constexpr size_t kStretches = 8;
constexpr double kStepsPerSpacing = 2;
// A shorter life is left to refinement, which soon gets there.
constexpr double kShortLife = 200;
// A scale is kept unless it needs this many times the points.
constexpr double kScaleSaving = 2;

// The states of the reach that go on, and where each action takes them.
struct Moves {
  Columns from;
  Columns to;
};

// Empty if exits do not matter, or if a formula fails, as it then will in training.
std::vector<Moves> SampleMoves(const FormulaProcess& process) {
  if (process.shape().horizon || process.problem().spec().terminal_when.empty() ||
      StepsThatCount(process) < kShortLife) {
    return {};
  }
  const Columns states = process.StatesIn(process.survey().reach.back(), kStates);
  Observation observation;
  if (!process.Observe(0, states, observation).ok()) return {};
  const RowsByAction allowed = AllowedRows(observation);
  std::vector<Moves> moves(allowed.size());
  for (int action = 0; action < std::ssize(allowed); ++action) {
    SelectRows(states, allowed[action], moves[action].from);
    Columns normals(process.shape().noise_size, allowed[action].size());
    RandomStream(0).Normals(0, normals);
    Transition transition;
    if (!process.Advance(0, moves[action].from, action, normals, transition).ok()) return {};
    moves[action].to = std::move(transition.next_states);
  }
  return moves;
}

// The steps that cross a variable's range, at the pace of its slowest stretch.
double StepsAcross(const std::vector<Moves>& moves, size_t variable, const StateAxis& axis) {
  const Interval side = {ToFeature(axis, axis.range.low), ToFeature(axis, axis.range.high)};
  std::array<double, kStretches> lengths = {};
  std::array<double, kStretches> counts = {};
  for (const auto& [from, to] : moves) {
    for (size_t row = 0; row < from.rows(); ++row) {
      const double start = ToFeature(axis, from[variable][row]);
      const double length = std::abs(ToFeature(axis, to[variable][row]) - start);
      const double share = std::clamp((start - side.low) / side.width(), 0.0, 1.0);
      const auto stretch = std::min(static_cast<size_t>(share * kStretches), kStretches - 1);
      lengths[stretch] += length;
      counts[stretch] += length > 0 ? 1 : 0;
    }
  }
  double steps = 0;
  for (size_t i = 0; i < kStretches; ++i) {
    if (counts[i] > 0) steps = std::max(steps, side.width() * counts[i] / lengths[i]);
  }
  return steps;
}

}  // namespace

std::vector<double> PointsToMeetExits(const FormulaProcess& process) {
  const std::vector<Moves> moves = SampleMoves(process);
  std::vector<double> points;
  for (size_t i = 0; i < process.axes().size(); ++i) {
    if (process.axes()[i].levelled) continue;
    points.push_back(std::max(StepsAcross(moves, i, process.axes()[i]) / kStepsPerSpacing, 1.0));
  }
  return points;
}

FormulaProcess ScaledForExits(const FormulaProcess& process) {
  const std::vector<Moves> moves = SampleMoves(process);
  // Where paths drift away for ever, the exit is near the box after all.
  if (moves.empty() || !process.survey().escapes.empty()) return process;
  std::vector<StateAxis> axes = process.axes();
  for (size_t i = 0; i < axes.size(); ++i) {
    if (axes[i].scale == 0) continue;
    StateAxis plain = axes[i];
    plain.scale = 0;
    if (kScaleSaving * StepsAcross(moves, i, plain) < StepsAcross(moves, i, axes[i])) {
      axes[i] = plain;
    }
  }
  return {process.problem(), process.survey(), std::move(axes)};
}

}  // namespace kerneltd
