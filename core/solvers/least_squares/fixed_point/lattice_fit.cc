#include "core/solvers/least_squares/fixed_point/lattice_fit.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numbers>
#include <numeric>
#include <optional>

#include "core/kernels/lines/lattice_stencils.h"

namespace kerneltd {
namespace {

// The inverse filter falls by exp(-1/2) a point, so this is where it passes 1e-9.
constexpr int kFilterReach = 44;
using Filter = std::array<double, kFilterReach + 1>;

// How far a slope is followed. Off a line, each layer can triple the noise in the one before.
constexpr int kSlopedLayersOnALine = 24;
constexpr int kSlopedLayers = 4;

// One half of the filter that undoes convolution with the Gaussian: its spectrum is the reciprocal.
Filter InverseFilter() {
  constexpr int kFrequencies = 128;
  Filter filter = {};
  for (int k = 0; k < kFrequencies; ++k) {
    const double frequency = std::numbers::pi * (k + 0.5) / kFrequencies;
    double spectrum = 1;
    for (int j = 1; j <= 2 * kLatticeMargin; ++j) {
      spectrum +=
          2 * std::exp(-std::pow(j / kInterpolatingBandwidth, 2) / 2) * std::cos(frequency * j);
    }
    for (int j = 0; j <= kFilterReach; ++j) {
      filter[j] += std::cos(frequency * j) / (spectrum * kFrequencies);
    }
  }
  return filter;
}

// Replaces lines of `count` values with lines of `padded` weights, and makes that axis the slowest.
// Beyond each end, a line is continued by its own image through the end point, which keeps its
// slope.
std::vector<double> FilterLastAxis(const std::vector<double>& values, int count, int padded) {
  static const Filter filter = InverseFilter();
  const size_t lines = values.size() / count;
  const int overhang = padded - count + kFilterReach;
  std::vector<double> weights(lines * padded);
  std::vector<double> continued(count + 2 * overhang);
  std::vector<double> sums(padded);
  double* const first = &continued[overhang];
  double* const last = first + count - 1;
  for (size_t line = 0; line < lines; ++line) {
    std::copy_n(&values[line * count], count, first);
    for (int j = 1; j <= overhang; ++j) {
      first[-j] = 2 * first[0] - first[j];
      last[j] = 2 * last[0] - last[-j];
    }
    const double* const centre = first - kLatticeMargin;
    for (int i = 0; i < padded; ++i) sums[i] = filter[0] * centre[i];
    for (int j = 1; j <= kFilterReach; ++j) {
      const double tap = filter[j];
      for (int i = 0; i < padded; ++i) sums[i] += tap * (centre[i - j] + centre[i + j]);
    }
    for (int i = 0; i < padded; ++i) weights[i * lines + line] = sums[i];
  }
  return weights;
}

// One way along one axis.
struct Direction {
  size_t stride;
  int count;
  int sign;

  std::optional<size_t> From(size_t point) const {
    const int position = static_cast<int>(point / stride % count) + sign;
    if (position < 0 || position >= count) return std::nullopt;
    return point + sign * stride;
  }
};

std::vector<Direction> Directions(std::span<const int> counts) {
  std::vector<Direction> directions;
  size_t stride = 1;
  for (size_t axis = counts.size(); axis-- > 0; stride *= counts[axis]) {
    directions.push_back({stride, counts[axis], 1});
    directions.push_back({stride, counts[axis], -1});
  }
  return directions;
}

}  // namespace

std::vector<int> CountsWithMargins(std::span<const int> counts) {
  std::vector<int> padded;
  for (int count : counts) padded.push_back(count + 2 * kLatticeMargin);
  padded.back() = (padded.back() + kLatticeBlock - 1) / kLatticeBlock * kLatticeBlock;
  return padded;
}

std::vector<double> InterpolatingWeights(std::span<const int> counts, std::vector<double> values) {
  const std::vector<int> padded = CountsWithMargins(counts);
  for (size_t axis = counts.size(); axis-- > 0;) {
    values = FilterLastAxis(values, counts[axis], padded[axis]);
  }
  return values;
}

// A breadth-first search from the known points. A point's layer is its distance from them.
LatticeExtension::LatticeExtension(std::span<const int> counts, const std::vector<bool>& known) {
  if (std::ranges::all_of(known, std::identity())) return;
  const std::vector<Direction> directions = Directions(counts);
  const int sloped_layers = counts.size() == 1 ? kSlopedLayersOnALine : kSlopedLayers;
  std::vector<int> layers(known.size(), -1);
  std::vector<uint32_t> queue;
  for (uint32_t point = 0; point < known.size(); ++point) {
    if (!known[point]) continue;
    layers[point] = 0;
    queue.push_back(point);
  }
  for (size_t next = 0; next < queue.size(); ++next) {
    const uint32_t near = queue[next];
    for (size_t way = 0; way < directions.size(); ++way) {
      const std::optional<size_t> target = directions[way].From(near);
      if (!target || layers[*target] >= 0) continue;
      const std::optional<size_t> far = directions[way ^ 1].From(near);
      const bool sloped =
          far && layers[near] < sloped_layers && layers[*far] == std::max(layers[near] - 1, 0);
      layers[*target] = layers[near] + 1;
      queue.push_back(static_cast<uint32_t>(*target));
      steps_.push_back(
          {queue.back(), near, sloped ? static_cast<uint32_t>(*far) : near, layers[*target]});
    }
  }
}

void LatticeExtension::Apply(double* values) const {
  for (const auto& [target, near, far, layer] : steps_)
    values[target] = 2 * values[near] - values[far];
}

}  // namespace kerneltd
