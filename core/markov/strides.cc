#include "core/markov/strides.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/markov/markov_programs.h"
#include "core/markov/markov_spec.h"
#include "core/markov/outcomes.h"
#include "core/markov/state_layout.h"
#include "core/solvers/expected_backups.h"
#include "core/solvers/lookahead.h"

namespace kerneltd {
namespace {

// At which to try each action, and the most actions to try.
constexpr size_t kTrialStates = 32;
constexpr size_t kMostActions = 32;
// Lengths that differ by this share of a variable's range are the same but for rounding.
constexpr double kSameLength = 1e-9;

// For each variable, how far a step moves it from states of the box, under each allowed action.
std::vector<std::vector<double>> TrialMoves(const FormulaProcess& process) {
  const Columns states = process.StatesIn(process.problem().spec().box(), kTrialStates);
  std::vector<std::vector<double>> moves(states.count());
  const int step = process.shape().horizon.value_or(0) / 2;
  Observation observation;
  if (!process.Observe(step, states, observation).ok()) return moves;
  const RowsByAction allowed = AllowedRows(observation);
  Columns from;
  Transition transition;
  for (int action = 0; std::cmp_less(action, std::min(allowed.size(), kMostActions)); ++action) {
    SelectRows(states, allowed[action], from);
    Columns normals(process.shape().noise_size, from.rows());
    RandomStream(0).Normals(0, normals);
    if (!process.Advance(step, from, action, normals, transition).ok()) continue;
    for (size_t i = 0; i < from.count(); ++i) {
      for (size_t row = 0; row < from.rows(); ++row) {
        moves[i].push_back(transition.next_states[i][row] - from[i][row]);
      }
    }
  }
  return moves;
}

// A move to a limit differs from state to state, but several actions may make it from one. So a
// move is fixed if it comes up more often than there are actions, or in a quarter of the states.
double Stride(std::vector<double> moves, size_t actions, Interval range) {
  const size_t repeats = std::min(actions, kTrialStates / 4);
  std::ranges::sort(moves);
  double stride = 0;
  for (size_t i = repeats; i < moves.size(); ++i) {
    if (moves[i] - moves[i - repeats] > kSameLength * range.width()) continue;
    stride = CommonDivisor(stride, moves[i], range);
  }
  return stride;
}

}  // namespace

std::vector<double> FindStrides(const FormulaProcess& process) {
  const MarkovPrograms& programs = process.problem().programs();
  const std::vector<Outcomes> outcomes = FindOutcomes(programs.graph);
  std::vector<double> strides(process.axes().size());
  std::vector<std::vector<double>> moves;
  for (size_t i = 0; i < strides.size(); ++i) {
    const StateAxis& axis = process.axes()[i];
    if (axis.levelled || outcomes[programs.next_state[i].node].blurred) continue;
    if (moves.empty()) moves = TrialMoves(process);
    strides[i] = Stride(std::move(moves[i]), process.shape().action_count, axis.range);
  }
  return strides;
}

double CommonDivisor(double first, double second, Interval range) {
  const double precision = kSameLength * range.width();
  while (std::abs(second) > precision) first = std::exchange(second, std::remainder(first, second));
  first = std::abs(first);
  RoundToDecimals(precision, {0, kInfinity}, {&first, 1});
  return first;
}

void MoveToStrides(std::span<const double> strides, const Box& box, Columns& states) {
  for (size_t i = 0; i < strides.size(); ++i) {
    if (strides[i] == 0) continue;
    for (double& value : states[i]) value -= std::fmod(value - box[i].low, strides[i]);
    RoundToDecimals(kSameLength * box[i].width(), box[i], states[i]);
  }
}

}  // namespace kerneltd
