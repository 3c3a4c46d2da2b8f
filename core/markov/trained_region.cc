#include "core/markov/trained_region.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <utility>

#include "core/markov/dynamics.h"
#include "core/markov/markov_spec.h"
#include "core/markov/narrow_errors.h"
#include "core/markov/round_numbers.h"
#include "core/markov/state_layout.h"
#include "core/markov/steep_states.h"
#include "core/markov/strides.h"
#include "core/sampling/sobol_points.h"
#include "core/solvers/feature_space.h"
#include "core/solvers/lookahead.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// Above this, a box around the paths is nearly all corners, where no path goes and no fit is good.
constexpr size_t kMaxWidenedFeatures = 2;

// A region at most this many times as wide as the box is measured with it.
constexpr double kSimilarWidths = 1.5;

// The error at a mere kink may be this many times the typical one.
constexpr double kKinkRatio = 20;

size_t StatesToMeasure(const Process::Shape& shape) { return shape.state_size == 1 ? 128 : 512; }

// Exits and empty stocks lie at the ends of a box, and what they do to the value may be too narrow
// for any evenly spread state to show.
void MoveSomeToTheEnds(Columns& uniforms) {
  size_t row = uniforms.rows();
  for (size_t variable = 0; variable < uniforms.count(); ++variable) {
    for (double share : {0.0, 1e-3, 1 - 1e-3, 1.0}) uniforms[variable][--row] = share;
  }
}

// The same for an exit anywhere in `box`, which a lattice much coarser than a step never meets.
// Moves a few of the first points to just short of one, by bisection toward points that are past
// it.
absl::Status MoveSomeToExits(const FormulaProcess& process, int step, const Box& box,
                             Columns& uniforms) {
  constexpr size_t kMostMoved = 4;
  constexpr int kBisections = 30;
  Columns states;
  Observation observation;
  const auto observe = [&](const Columns& points) {
    process.FillBox(box, points, states, step);
    return process.Observe(step, states, observation);
  };
  KTD_RETURN_IF_ERROR(observe(uniforms));
  std::vector<size_t> going_on;
  std::vector<size_t> ended;
  for (size_t row = 0; row < uniforms.rows(); ++row) {
    (IsTerminal(observation, row) ? ended : going_on).push_back(row);
  }
  const size_t count = std::min({kMostMoved, going_on.size(), ended.size()});
  Columns outside;
  Columns middle;
  for (size_t i = 0; i < count; ++i) {
    SliceRows(uniforms, ended[i], 1, outside);
    middle = outside;
    for (int bisection = 0; bisection < kBisections; ++bisection) {
      for (size_t k = 0; k < middle.count(); ++k) {
        middle[k][0] = std::midpoint(outside[k][0], uniforms[k][going_on[i]]);
      }
      KTD_RETURN_IF_ERROR(observe(middle));
      const bool ends = IsTerminal(observation, 0);
      for (size_t k = 0; k < middle.count(); ++k) {
        (ends ? outside[k][0] : uniforms[k][going_on[i]]) = middle[k][0];
      }
    }
  }
  return absl::OkStatus();
}

// The worst error at round numbers at step 0, and where the values are steepest. The last step of a
// horizon has its jumps at their highest, and earlier steps inherit its error without a residual.
absl::StatusOr<double> ErrorAtJumps(const FormulaProcess& process,
                                    std::span<const KernelExpansion> continuation,
                                    const AccuracyEffort& effort, const RandomStream& random,
                                    Pacer& pacer) {
  constexpr size_t kRoundStates = 64;
  // Each of so few gets paths of its own.
  constexpr size_t kStatesAtATime = 16;
  Columns round = RoundStates(process, kRoundStates, random);
  SetSides(process.problem(), 0, round);
  std::vector<std::pair<int, absl::StatusOr<Columns>>> groups;
  for (const int step : std::set{0, process.shape().horizon.value_or(1) - 1}) {
    groups.emplace_back(step, SteepStates(process, step, continuation[step], kStatesAtATime));
  }
  for (size_t first = 0; first < kRoundStates; first += kStatesAtATime) {
    SliceRows(round, first, kStatesAtATime, *groups.emplace_back(0, Columns()).second);
  }
  double worst = 0;
  for (const auto& [step, states] : groups) {
    const absl::StatusOr<Accuracy> accuracy =
        states.ok() ? MeasureAccuracy(process, continuation, step, *states, effort, random, pacer)
                    : states.status();
    // A formula such as sin(x) / x has no value at one point, which need not fail the job.
    if (absl::IsInvalidArgument(accuracy.status())) continue;
    KTD_RETURN_IF_ERROR(accuracy.status());
    worst = std::max({worst, accuracy->error, accuracy->worst_residual});
  }
  return worst;
}

std::vector<Box> TrainedRegions(const FormulaProcess& process) {
  if (process.shape().horizon || process.shape().feature_count <= kMaxWidenedFeatures) {
    return process.survey().usual;
  }
  return {process.problem().spec().box()};
}

// At states spread over the regions, and beside jumps.
absl::StatusOr<RegionAccuracy> MeasureSpread(const FormulaProcess& process,
                                             std::span<const KernelExpansion> continuation,
                                             const AccuracyEffort& effort,
                                             const RandomStream& random, Pacer& pacer) {
  const Process::Shape& shape = process.shape();
  Columns uniforms;
  SobolPoints(shape.state_size, random).Uniforms(0, StatesToMeasure(shape), uniforms);
  MoveSomeToTheEnds(uniforms);
  const auto measure = [&](int step, const Box& box,
                           std::span<const double> strides = {}) -> absl::StatusOr<Accuracy> {
    Columns points = uniforms;
    KTD_RETURN_IF_ERROR(MoveSomeToExits(process, step, box, points));
    Columns states;
    process.FillBox(box, points, states, step);
    MoveToStrides(strides, box, states);
    CloseUpToEnds(process.problem().spec(), process.axes(), states);
    SetSides(process.problem(), step, states);
    return MeasureAccuracy(process, continuation, step, states, effort, random, pacer);
  };
  const Box own_box = process.problem().spec().box();
  const std::vector<Box> regions = TrainedRegions(process);
  RegionAccuracy accuracy;
  const auto similar = [](Interval own, Interval whole) {
    return whole.width() <= kSimilarWidths * own.width();
  };
  if (!shape.horizon && std::ranges::equal(own_box, regions.front(), similar)) {
    KTD_ASSIGN_OR_RETURN(accuracy.whole, measure(0, regions.front()));
    accuracy.box = accuracy.whole;
  } else {
    KTD_ASSIGN_OR_RETURN(accuracy.box, measure(0, own_box));
    accuracy.whole = accuracy.box;
    for (int step : StepsToMeasure(shape)) {
      if (step == 0 && regions.front() == own_box) continue;
      KTD_ASSIGN_OR_RETURN(const Accuracy wider, measure(step, BoxAt(regions, step)));
      accuracy.whole = Worst(accuracy.whole, wider);
    }
  }
  if (!MayJumpAtRoundNumbers(process) || !std::isfinite(accuracy.whole.error)) return accuracy;
  KTD_ASSIGN_OR_RETURN(const double at_jumps,
                       ErrorAtJumps(process, continuation, effort, random, pacer));
  accuracy.limited_by_jumps = at_jumps > accuracy.whole.error;
  accuracy.whole.error = std::max(accuracy.whole.error, at_jumps);
  // A stride repeats a jump all over the box, so the only states clear of them are its own.
  const std::vector<double> strides = FindStrides(process);
  if (std::ranges::max(strides) == 0) return accuracy;
  const absl::StatusOr<Accuracy> on_strides = measure(0, own_box, strides);
  if (absl::IsInvalidArgument(on_strides.status())) return accuracy;
  KTD_ASSIGN_OR_RETURN(accuracy.box, on_strides);
  accuracy.whole = Worst(accuracy.whole, accuracy.box);
  accuracy.limited_by_jumps = true;
  return accuracy;
}

}  // namespace

void SetRegions(const FormulaProcess& process, KernelModel& model) {
  model.regions = TrainedRegions(process);
  model.axes = process.axes();
}

absl::StatusOr<RegionAccuracy> MeasureRegions(const FormulaProcess& process,
                                              std::span<const KernelExpansion> continuation,
                                              const AccuracyEffort& effort,
                                              const RandomStream& random, Pacer& pacer) {
  KTD_ASSIGN_OR_RETURN(RegionAccuracy accuracy,
                       MeasureSpread(process, continuation, effort, random, pacer));
  if (!std::isfinite(accuracy.whole.error) || FeatureAxisCount(process.axes()) == 0 ||
      IsDeterministicGoalTask(process)) {
    return accuracy;
  }
  KTD_ASSIGN_OR_RETURN(const NarrowError narrow,
                       FindNarrowError(process, TrainedRegions(process), continuation,
                                       kKinkRatio * accuracy.whole.error, effort, random, pacer));
  if (narrow.error <= accuracy.whole.error) return accuracy;
  accuracy.whole.error = narrow.error;
  accuracy.limited_by_jumps = true;
  accuracy.steep_end = narrow.end;
  return accuracy;
}

AccuracyMeasure RegionMeasure(const FormulaProcess& process) {
  return [&process](auto continuation, auto&&... rest) -> absl::StatusOr<Accuracy> {
    KTD_ASSIGN_OR_RETURN(const RegionAccuracy accuracy,
                         MeasureRegions(process, continuation, rest...));
    return accuracy.whole;
  };
}

}  // namespace kerneltd
