#include "core/solvers/least_squares/feature_space.h"

#include <algorithm>
#include <cmath>

#include "core/linalg/standardisation.h"
#include "core/sampling/sobol_points.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

constexpr size_t kPilotStates = 1024;
// Two corners of the cube, this far in, take the box out to where long runs will still draw.
constexpr double kCornerMargin = 1e-7;

}  // namespace

absl::StatusOr<FeatureSpace> FeatureSpace::Explore(const Process& process, int step,
                                                   const RandomStream& random) {
  const size_t spread_size = process.spread_size();
  Columns uniforms;
  Columns states;
  Observation pilot;
  SobolPoints(spread_size, random).Uniforms(0, kPilotStates, uniforms);
  process.SpreadStates(step, uniforms, states);
  KTD_RETURN_IF_ERROR(process.Observe(step, states, pilot));

  Observation corners;
  uniforms.Resize(spread_size, 2);
  for (size_t axis = 0; axis < spread_size; ++axis) {
    uniforms[axis][0] = kCornerMargin;
    uniforms[axis][1] = 1 - kCornerMargin;
  }
  process.SpreadStates(step, uniforms, states);
  KTD_RETURN_IF_ERROR(process.Observe(step, states, corners));

  FeatureSpace space;
  const Standardisation standardisation = Standardisation::Of(pilot.features);
  for (size_t axis = 0; axis < pilot.features.count(); ++axis) {
    const auto [low, high] = std::ranges::minmax(pilot.features[axis]);
    const auto [lowest, highest] = std::ranges::minmax(corners.features[axis]);
    space.box.push_back({std::min(low, lowest), std::max(high, highest)});
    const double inverse_scale = standardisation.inverse_scales[axis];
    space.deviations.push_back(inverse_scale > 0 ? 1 / inverse_scale : 1);
  }
  space.pilot = std::move(pilot);
  return space;
}

bool IsTerminal(const Observation& observation, size_t row) {
  for (size_t action = 0; action < observation.known_rewards.count(); ++action) {
    if (observation.known_rewards[action][row] > -kInfinity) return false;
  }
  return true;
}

Metric AxisMetric(const Box& box, const std::vector<double>& units, double shift) {
  Metric metric{std::vector<double>(box.size() * box.size()), {}};
  for (size_t axis = 0; axis < box.size(); ++axis) {
    metric.matrix[axis * box.size() + axis] = 1 / units[axis];
    metric.offset.push_back(shift - box[axis].low / units[axis]);
  }
  return metric;
}

}  // namespace kerneltd
