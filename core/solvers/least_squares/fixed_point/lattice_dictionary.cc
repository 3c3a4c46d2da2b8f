#include "core/solvers/least_squares/fixed_point/lattice_dictionary.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "core/kernels/expansion_check.h"
#include "core/kernels/tents/cell_corners.h"
#include "core/mdp/bellman.h"

namespace kerneltd {
namespace {

constexpr int kFewestPointsPerAxis = 4;
// Errors fall with about this power of the spacing, between a kink's 1 and a smooth function's.
constexpr double kErrorOrder = 3;
// One round's evidence moves an axis's share of the points by at most this factor.
constexpr double kMaxReshaping = 2;

// The sum of the sizes of the fourth differences of the weights along one axis, away from its ends.
double Roughness(const std::vector<double>& weights, std::span<const int> counts, size_t axis) {
  const size_t stride =
      std::reduce(counts.begin() + axis + 1, counts.end(), size_t{1}, std::multiplies());
  double sum = 0;
  for (size_t i = 0; i < weights.size(); ++i) {
    const int position = static_cast<int>(i / stride % counts[axis]);
    if (position < kLatticeMargin || position >= counts[axis] - kLatticeMargin) continue;
    sum += std::abs(weights[i - 2 * stride] + weights[i + 2 * stride] + 6 * weights[i] -
                    4 * (weights[i - stride] + weights[i + stride]));
  }
  return sum;
}

}  // namespace

LatticeDictionary::LatticeDictionary(const Process& process, Box box, std::vector<int> counts)
    : box_(std::move(box)), counts_(std::move(counts)) {
  const size_t points = std::reduce(counts_.begin(), counts_.end(), size_t{1}, std::multiplies());
  features_.Resize(process.shape().feature_count, points);
  size_t stride = points;
  for (size_t axis = 0; axis < counts_.size(); ++axis) {
    const double cells = counts_[axis] - 1;
    densities_.push_back(cells / box_[axis].width());
    stride /= counts_[axis];
    for (size_t point = 0; point < points; ++point) {
      const size_t position = point / stride % counts_[axis];
      features_[axis][point] = std::lerp(box_[axis].low, box_[axis].high, position / cells);
    }
  }
  process.StatesAt(features_, states_);
}

std::vector<double> LatticeDictionary::SharesAfter(const KernelExpansion& coarser) {
  const std::vector<int>& before = std::get<LatticeCentres>(coarser.centres).counts;
  std::vector<double> roughness;
  for (size_t axis = 0; axis < before.size(); ++axis) {
    roughness.push_back(Roughness(coarser.weights, before, axis));
  }
  const double roughest = std::ranges::max(roughness);
  std::vector<double> shares(before.size(), 1);
  for (size_t axis = 0; axis < before.size() && roughest > 0; ++axis) {
    const double need = std::pow(roughness[axis] / roughest, 1 / kErrorOrder);
    shares[axis] = (before[axis] - 2 * kLatticeMargin) * std::max(need, 1 / kMaxReshaping);
  }
  return shares;
}

std::vector<int> LatticeDictionary::ShareOutPoints(size_t points, std::span<const double> shares) {
  const size_t dimensions = shares.size();
  std::vector<int> counts(dimensions);
  std::vector<size_t> order(dimensions);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t axis) { return shares[axis]; });
  // The least demanding axis goes first, since it may need raising at the others' expense.
  double points_left = points;
  double shares_left = std::reduce(shares.begin(), shares.end(), 1.0, std::multiplies());
  size_t axes_left = dimensions;
  for (size_t axis : order) {
    const double count = shares[axis] * std::pow(points_left / shares_left, 1.0 / axes_left--);
    counts[axis] = std::max(kFewestPointsPerAxis, static_cast<int>(count + 1e-6));
    points_left /= counts[axis];
    shares_left /= shares[axis];
  }
  return counts;
}

absl::Status LatticeDictionary::UseOnly(const std::vector<bool>& used,
                                        ProgressMonitor& /*monitor*/) {
  extension_ = LatticeExtension(counts_, used);
  return absl::OkStatus();
}

void LatticeDictionary::Coefficients(const Columns& values, Columns& coefficients) const {
  coefficients = values;
  extension_.Apply(coefficients.data());
}

KernelExpansion LatticeDictionary::Fit(const Columns& values) const {
  KernelExpansion expansion{.feature_count = static_cast<int>(features_.count()),
                            .output_count = static_cast<int>(values.count())};
  if (counts_.empty()) {
    expansion.trend.coefficients.assign(values.data(), values.data() + values.count());
    return expansion;
  }
  const size_t dimensions = counts_.size();
  expansion.centres = LatticeCentres{CountsWithMargins(counts_), kInterpolatingBandwidth};
  expansion.metric.matrix.resize(dimensions * dimensions);
  for (size_t axis = 0; axis < dimensions; ++axis) {
    expansion.metric.matrix[axis * dimensions + axis] = densities_[axis];
    expansion.metric.offset.push_back(kLatticeMargin - densities_[axis] * box_[axis].low);
  }
  Columns extended;
  Coefficients(values, extended);
  expansion.weights.reserve(CentreCount(expansion) * values.count());
  for (size_t output = 0; output < values.count(); ++output) {
    // The kernels' ripple is in proportion to what they carry, so the trend takes the common part.
    std::vector<double> rest(extended[output].begin(), extended[output].end());
    const double common = std::ranges::min(rest, {}, [](double value) { return std::abs(value); });
    for (double& value : rest) value -= common;
    expansion.trend.coefficients.push_back(common);
    const std::vector<double> weights = InterpolatingWeights(counts_, std::move(rest));
    expansion.weights.insert(expansion.weights.end(), weights.begin(), weights.end());
  }
  return expansion;
}

void LatticeDictionary::Linearise(const Successors& successors, RowBuilder& rows) const {
  std::array<uint32_t, 1 << kMaxLatticeDimensions> nodes;
  std::array<double, 1 << kMaxLatticeDimensions> weights;
  for (size_t i = 0; i < successors.outputs.size(); ++i) {
    nodes[0] = successors.outputs[i];
    weights[0] = successors.weights[i];
    CellCorners corners{nodes.data(), weights.data(), successors.outputs[i] == kStop ? 0U : 1U};
    for (size_t axis = 0; axis < counts_.size(); ++axis) {
      // Following the slope past an end would weigh the last point by more than 1.
      const double position =
          std::clamp((successors.features[axis][i] - box_[axis].low) * densities_[axis], 0.0,
                     counts_[axis] - 1.0);
      const int cell = std::min(static_cast<int>(position), counts_[axis] - 2);
      corners.AddAxis(counts_[axis], cell, position - cell);
    }
    for (size_t k = 0; k < corners.count; ++k) *rows.Add(nodes[k]) += weights[k];
    if ((i + 1) % successors.nodes == 0) rows.EndRow();
  }
}

}  // namespace kerneltd
