#include "core/markov/regression/formula_process.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "core/markov/problem/dynamics.h"
#include "core/markov/problem/markov_programs.h"
#include "core/markov/problem/markov_spec.h"
#include "core/markov/regression/axis_choice.h"
#include "core/markov/regression/state_layout.h"
#include "core/sampling/sobol_points.h"
#include "core/solvers/least_squares/feature_space.h"
#include "core/solvers/progress_monitor.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// How each variable's samples are shared between the problem's box, the usual box and the reach. In
// many dimensions the outer ones get less, or every sample would be far out in some variable.
constexpr std::array kFewDimensionShares = {0.3, 0.45, 0.25};
constexpr std::array kManyDimensionShares = {0.6, 0.37, 0.03};

// Values are held level beyond the reach, and a regression spreads that kink over its whole fit. So
// in many dimensions samples go only this share of the way out to it, and their steps stay inside.
constexpr double kSampledMargin = 0.6;
// At which to judge the tails of the noise.
constexpr size_t kTailStates = 128;

// If every action stops, the one that solvers see is never allowed, so its batches are empty.
size_t OwnAction(const MarkovProblem& problem, int action) {
  const std::vector<size_t>& going_on = problem.programs().going_on;
  return going_on.empty() ? 0 : going_on[action];
}

}  // namespace

absl::StatusOr<FormulaProcess> FormulaProcess::Create(const MarkovProblem& problem,
                                                      const SolverOptions& options,
                                                      const TrainingContext& context) {
  ProgressMonitor monitor(context, 0);
  KTD_ASSIGN_OR_RETURN(const ReachableSet reachable, FindReachableSet(problem, monitor));
  return FormulaProcess(problem, reachable, options);
}

FormulaProcess::FormulaProcess(const MarkovProblem& problem, const ReachableSet& reachable,
                               const SolverOptions& options)
    : FormulaProcess(problem, reachable,
                     ChooseAxes(problem.spec(), reachable, !options.bandwidth)) {}

FormulaProcess::FormulaProcess(MarkovProblem problem, ReachableSet reachable,
                               std::vector<StateAxis> axes)
    : problem_(std::move(problem)),
      reachable_(std::move(reachable)),
      axes_(std::move(axes)),
      cuts_(problem_, StatesIn(reachable_.usual.back(), kTailStates)) {
  const MarkovPrograms& programs = problem_.programs();
  step_nanoseconds_ = ObservationNanoseconds(problem_) + cuts_.Nanoseconds() +
                      programs.step.size() + 2.0 * (axes_.size() + programs.noise.size());
  shape_.state_size = axes_.size();
  shape_.noise_size = programs.noise.size();
  shape_.feature_count = std::max<size_t>(FeatureAxisCount(axes_), 1);
  shape_.level_count = static_cast<int>(LevelCount(axes_));
  shape_.action_count = std::max(static_cast<int>(programs.going_on.size()), 1);
  if (problem_.spec().horizon > 0) shape_.horizon = problem_.spec().horizon;
  for (const NoiseLaw& law : programs.noise) {
    noise_.outcome_probabilities.push_back(law.probabilities());
  }
  noise_.cuts = cuts_.cuts();
  // Above two draws, Sobol points are the better at a jump.
  noise_.suits_lattice_rules = !cuts_.leave_jumps() || ContinuousDraws(*this) <= 2;
}

double FormulaProcess::Discount(int /*step*/) const { return problem_.spec().discount; }

void FormulaProcess::Spread(size_t variable, std::span<const Share> shares,
                            std::span<const double> uniforms, std::span<double> values) const {
  const StateAxis& axis = axes_[variable];
  const bool integer = problem_.spec().state[variable].integer;
  // Each whole number stands for the unit interval around it.
  const double margin = integer ? 0.5 : 0;
  // The mixture's distribution function is linear between the shares' ends.
  std::vector<double> knots(2 * shares.size());
  for (size_t i = 0; i < shares.size(); ++i) {
    knots[shares.size() - 1 - i] = ToFeature(axis, shares[i].side.low - margin);
    knots[shares.size() + i] = ToFeature(axis, shares[i].side.high + margin);
  }
  std::vector<double> below(knots.size());
  for (size_t i = 0; i < shares.size(); ++i) {
    const size_t first = shares.size() - 1 - i;
    const size_t last = shares.size() + i;
    const double width = knots[last] - knots[first];
    for (size_t knot = first + 1; knot < knots.size(); ++knot) {
      const bool within = knot < last && width > 0;
      below[knot] += shares[i].probability * (within ? (knots[knot] - knots[first]) / width : 1);
    }
  }
  const Interval outer = shares.back().side;
  for (size_t row = 0; row < uniforms.size(); ++row) {
    const double share = uniforms[row] * below.back();
    const size_t knot = std::upper_bound(below.begin() + 1, below.end() - 1, share) - below.begin();
    const double along = (share - below[knot - 1]) / (below[knot] - below[knot - 1]);
    const double value = FromFeature(axis, std::lerp(knots[knot - 1], knots[knot], along));
    values[row] = std::clamp(integer ? std::round(value) : value, outer.low, outer.high);
  }
}

void FormulaProcess::FillBox(const Box& box, const Columns& uniforms, Columns& states) const {
  states.Resize(axes_.size(), uniforms.rows());
  for (size_t i = 0; i < axes_.size(); ++i) {
    Spread(i, std::array{Share{box[i], 1}}, uniforms[i], states[i]);
  }
}

Columns FormulaProcess::StatesIn(const Box& box, size_t count) const {
  Columns uniforms;
  SobolPoints(axes_.size(), RandomStream(0)).Uniforms(0, count, uniforms);
  Columns states;
  FillBox(box, uniforms, states);
  return states;
}

void FormulaProcess::SpreadStates(int step, const Columns& uniforms, Columns& states) const {
  states.Resize(axes_.size(), uniforms.rows());
  const auto& [inner, middle, outer] =
      shape_.feature_count <= 2 ? kFewDimensionShares : kManyDimensionShares;
  for (size_t i = 0; i < axes_.size(); ++i) {
    if (axes_[i].levelled) {
      Spread(i, std::array{Share{axes_[i].range, 1}}, uniforms[i], states[i]);
      continue;
    }
    const Interval usual = BoxAt(reachable_.usual, step)[i];
    Interval reach = BoxAt(reachable_.reach, step)[i];
    if (shape_.feature_count > 2) {
      reach = {std::lerp(usual.low, reach.low, kSampledMargin),
               std::lerp(usual.high, reach.high, kSampledMargin)};
      if (problem_.spec().state[i].integer) reach = {std::floor(reach.low), std::ceil(reach.high)};
    }
    const std::array shares = {Share{problem_.spec().state[i].box, inner}, Share{usual, middle},
                               Share{reach, outer}};
    Spread(i, shares, uniforms[i], states[i]);
  }
}

void FormulaProcess::MoveToLevel(int level, Columns& states) const {
  SetLevel(axes_, level, states);
}

std::optional<Box> FormulaProcess::FeatureBox() const {
  Box box;
  for (size_t i = 0; i < axes_.size(); ++i) {
    const StateAxis& axis = axes_[i];
    if (axis.levelled) continue;
    if (problem_.spec().state[i].integer) return std::nullopt;
    box.push_back({ToFeature(axis, axis.range.low), ToFeature(axis, axis.range.high)});
  }
  return box;
}

void FormulaProcess::Place(const Columns& states, Observation& observation,
                           std::vector<char>& beyond) const {
  LocateStates(axes_, states, observation);
  beyond.assign(states.rows(), 0);
  for (size_t i = 0; i < axes_.size(); ++i) {
    const Interval range = axes_[i].range;
    const std::span<const double> values = states[i];
    for (size_t row = 0; row < values.size(); ++row) {
      if (!range.Contains(values[row])) beyond[row] = 1;
    }
  }
}

void FormulaProcess::StatesAt(const Columns& features, Columns& states) const {
  if (!FeatureBox()) return Process::StatesAt(features, states);
  states.Resize(axes_.size(), features.rows());
  SetLevel(axes_, 0, states);
  size_t feature = 0;
  for (size_t i = 0; i < axes_.size(); ++i) {
    if (axes_[i].levelled) continue;
    std::ranges::transform(features[feature++], states[i].begin(),
                           [&](double value) { return FromFeature(axes_[i], value); });
  }
}

void FormulaProcess::FindEdges(int step, const Columns& states, int action, size_t cut,
                               const Columns& normals, Columns& edges) const {
  cuts_.FindEdges(step, states, OwnAction(problem_, action), cut, normals, edges);
}

absl::Status FormulaProcess::Observe(int step, const Columns& states,
                                     Observation& observation) const {
  LocateStates(axes_, states, observation);
  KTD_RETURN_IF_ERROR(ObserveRewards(problem_, step, states, Stops::kMerged, observation));
  // An escape is worth nothing more. Held level instead, the values would solve their equation with
  // any constant out there.
  for (const Side& side : reachable_.escapes) {
    for (size_t row = 0; row < states.rows(); ++row) {
      const double value = states[side.variable][row];
      if (!side.IsPast(axes_[side.variable].range, value) || IsTerminal(observation, row)) continue;
      for (int action = 0; action < shape_.action_count; ++action) {
        observation.known_rewards[action][row] = -kInfinity;
      }
      observation.stop_values[row] = std::max(observation.stop_values[row], 0.0);
    }
  }
  return absl::OkStatus();
}

absl::Status FormulaProcess::Advance(int step, const Columns& states, int action,
                                     const Columns& normals, Transition& transition) const {
  return TakeStep(problem_, step, states, OwnAction(problem_, action), normals, transition);
}

size_t ContinuousDraws(const Process& process) {
  const NoiseStructure& noise = process.noise_structure();
  size_t stepped = std::ranges::count(noise.cuts, true, &NoiseStructure::Cut::flat);
  for (const auto& outcomes : noise.outcome_probabilities) stepped += outcomes.empty() ? 0 : 1;
  return process.shape().noise_size - stepped;
}

}  // namespace kerneltd
