#include "core/markov/regression/state_layout.h"

#include <algorithm>
#include <cmath>

#include "core/linalg/column_math.h"

namespace kerneltd {
namespace {

int ValueCount(const StateAxis& axis) { return static_cast<int>(axis.range.width()) + 1; }

// ToFeature for a column: asinh(y) = sign(y) log(|y| + sqrt(y^2 + 1)), with the logarithm in SIMD.
void ToFeatures(const StateAxis& axis, std::span<const double> values, std::span<double> features) {
  const auto [low, high] = axis.range;
  const double centre = axis.centre;
  const auto offset = [=](double value) { return std::clamp(value, low, high) - centre; };
  if (axis.scale == 0) {
    std::ranges::transform(values, features.begin(), offset);
    return;
  }
  const double inverse_scale = 1 / axis.scale;
  std::ranges::transform(values, features.begin(), [&](double value) {
    const double y = std::abs(offset(value)) * inverse_scale;
    return y + std::sqrt(y * y + 1);
  });
  LogEach(features, features);
  for (size_t row = 0; row < values.size(); ++row) {
    features[row] = std::copysign(features[row], offset(values[row]));
  }
}

}  // namespace

double ToFeature(const StateAxis& axis, double value) {
  return axis.scale == 0 ? value - axis.centre : std::asinh((value - axis.centre) / axis.scale);
}

double FromFeature(const StateAxis& axis, double feature) {
  const double offset = axis.scale == 0 ? feature : axis.scale * std::sinh(feature);
  return std::clamp(axis.centre + offset, axis.range.low, axis.range.high);
}

double LevelCount(std::span<const StateAxis> axes) {
  double count = 1;
  for (const StateAxis& axis : axes) count *= axis.levelled ? axis.range.width() + 1 : 1;
  return count;
}

size_t FeatureAxisCount(std::span<const StateAxis> axes) {
  return std::ranges::count(axes, false, &StateAxis::levelled);
}

void LocateStates(std::span<const StateAxis> axes, const Columns& states,
                  Observation& observation) {
  const size_t rows = states.rows();
  observation.features.Resize(std::max<size_t>(FeatureAxisCount(axes), 1), rows);
  observation.levels.assign(rows, 0);
  size_t feature = 0;
  for (size_t i = 0; i < axes.size(); ++i) {
    if (!axes[i].levelled) {
      ToFeatures(axes[i], states[i], observation.features[feature++]);
      continue;
    }
    const auto [low, high] = axes[i].range;
    const int count = ValueCount(axes[i]);
    const std::span<const double> values = states[i];
    for (size_t row = 0; row < rows; ++row) {
      const int position = static_cast<int>(std::clamp(values[row], low, high) - low);
      observation.levels[row] = observation.levels[row] * count + position;
    }
  }
  if (feature == 0) std::ranges::fill(observation.features[0], 0);
}

void SetLevel(std::span<const StateAxis> axes, int level, Columns& states) {
  for (size_t i = axes.size(); i-- > 0;) {
    if (!axes[i].levelled) continue;
    const int count = ValueCount(axes[i]);
    std::ranges::fill(states[i], axes[i].range.low + level % count);
    level /= count;
  }
}

}  // namespace kerneltd
