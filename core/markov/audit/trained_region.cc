#include "core/markov/audit/trained_region.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/markov/problem/markov_spec.h"
#include "core/mdp/lookahead.h"
#include "core/sampling/sobol_points.h"
#include "core/solvers/least_squares/feature_space.h"
#include "core/support/bisection.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// Above this, a box around the paths is nearly all corners, where no path goes and no fit is good.
constexpr size_t kMaxWidenedFeatures = 2;

// A region at most this many times as wide as the box is measured with it.
constexpr double kSimilarWidths = 1.5;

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
    process.FillBox(box, points, states);
    return process.Observe(step, states, observation);
  };
  KTD_RETURN_IF_ERROR(observe(uniforms));
  std::vector<size_t> going_on;
  std::vector<size_t> ended;
  for (size_t row = 0; row < uniforms.rows(); ++row) {
    (IsTerminal(observation, row) ? ended : going_on).push_back(row);
  }
  const size_t count = std::min({kMostMoved, going_on.size(), ended.size()});
  Columns point(uniforms.count(), 1);
  for (size_t i = 0; i < count; ++i) {
    const auto move = [&](double share) {
      for (size_t k = 0; k < point.count(); ++k) {
        point[k][0] = std::lerp(uniforms[k][going_on[i]], uniforms[k][ended[i]], share);
      }
    };
    const auto ends = [&](double share) -> absl::StatusOr<bool> {
      move(share);
      KTD_RETURN_IF_ERROR(observe(point));
      return IsTerminal(observation, 0);
    };
    KTD_ASSIGN_OR_RETURN(const Interval exit, Bisect({0, 1}, kBisections, ends));
    move(exit.low);
    for (size_t k = 0; k < point.count(); ++k) uniforms[k][going_on[i]] = point[k][0];
  }
  return absl::OkStatus();
}

std::vector<Box> TrainedRegions(const FormulaProcess& process) {
  if (process.shape().horizon || process.shape().feature_count <= kMaxWidenedFeatures) {
    return process.reachable().usual;
  }
  return {process.problem().spec().box()};
}

}  // namespace

void SetRegions(const FormulaProcess& process, KernelModel& model) {
  model.regions = TrainedRegions(process);
  model.axes = process.axes();
}

absl::StatusOr<RegionAccuracy> MeasureRegions(const FormulaProcess& process,
                                              std::span<const KernelExpansion> continuation,
                                              const AccuracyEffort& effort,
                                              const RandomStream& random,
                                              ProgressMonitor& monitor) {
  const Process::Shape& shape = process.shape();
  Columns uniforms;
  SobolPoints(shape.state_size, random).Uniforms(0, StatesToMeasure(shape), uniforms);
  MoveSomeToTheEnds(uniforms);
  const auto measure = [&](int step, const Box& box) -> absl::StatusOr<Accuracy> {
    Columns points = uniforms;
    KTD_RETURN_IF_ERROR(MoveSomeToExits(process, step, box, points));
    Columns states;
    process.FillBox(box, points, states);
    return MeasureAccuracy(process, continuation, step, states, effort, random, monitor);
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
