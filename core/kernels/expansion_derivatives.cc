// The derivatives of an ExpansionEvaluator.

#include <algorithm>
#include <cmath>
#include <variant>
#include <vector>

#include "core/kernels/expansion_evaluator.h"

namespace kerneltd {
namespace {

// Steps of central differences, in bandwidths. Lattices and averages leave distant kernels out, so
// they jump a little, and a short step would magnify that.
constexpr double kSmoothStep = 1e-4;
constexpr double kRoughStep = 1.0 / 16;

// Keeps the kernel matrix in cache.
constexpr size_t kChunkRows = 64;

bool IsSmooth(const KernelExpansion& expansion) {
  const auto* centres = std::get_if<ScatteredCentres>(&expansion.centres);
  return centres != nullptr && centres->neighbours == 0 && expansion.shape != KernelShape::kLaplace;
}

double DifferenceStep(const KernelExpansion& expansion, size_t feature) {
  double bandwidth = 1;
  if (const auto* lattice = std::get_if<LatticeCentres>(&expansion.centres)) {
    bandwidth = lattice->bandwidth;
  } else if (const auto& all = std::get<ScatteredCentres>(expansion.centres).bandwidths;
             !all.empty()) {
    bandwidth = std::ranges::min(all);
  }
  double stretch = 0;
  for (size_t i = feature; i < expansion.metric.matrix.size(); i += expansion.feature_count) {
    stretch = std::hypot(stretch, expansion.metric.matrix[i]);
  }
  return (IsSmooth(expansion) ? kSmoothStep : kRoughStep) * bandwidth / (stretch > 0 ? stretch : 1);
}

// `function` maps features to `count` columns. Column i * count + j gets the derivative of its
// column j in feature i.
template <typename Function>
void Differentiate(const KernelExpansion& expansion, const Columns& features, size_t count,
                   Function function, Columns& derivatives) {
  derivatives.Resize(features.count() * count, features.rows());
  Columns moved = features;
  Columns above;
  Columns below;
  for (size_t i = 0; i < features.count(); ++i) {
    const double step = DifferenceStep(expansion, i);
    std::ranges::transform(features[i], moved[i].begin(), [&](double x) { return x + step; });
    function(moved, above);
    std::ranges::transform(features[i], moved[i].begin(), [&](double x) { return x - step; });
    function(moved, below);
    std::ranges::copy(features[i], moved[i].begin());
    for (size_t j = 0; j < count; ++j) {
      std::ranges::transform(above[j], below[j], derivatives[i * count + j].begin(),
                             [&](double high, double low) { return (high - low) / (2 * step); });
    }
  }
}

// The gradient of a kernel k is (u - centre) times -k / h^2 for a Gaussian, or 1 / k for a
// multiquadric.
void KernelGradient(const KernelExpansion& expansion, const KernelSum& sum, int output,
                    const Columns& points, Columns& gradient) {
  const auto& centres = std::get<ScatteredCentres>(expansion.centres);
  const size_t count = centres.bandwidths.size();
  Columns chunk;
  Columns kernels;
  for (size_t first = 0; first < points.rows(); first += kChunkRows) {
    chunk.Resize(points.count(), std::min(kChunkRows, points.rows() - first));
    for (size_t axis = 0; axis < points.count(); ++axis) {
      std::copy_n(&points[axis][first], chunk.rows(), chunk[axis].begin());
    }
    sum.Matrix(chunk, kernels);
    for (size_t centre = 0; centre < count; ++centre) {
      const double weight = expansion.weights[output * count + centre];
      const std::span<double> slopes = kernels[centre];
      if (expansion.shape == KernelShape::kGaussian) {
        const double scale = -weight / (centres.bandwidths[centre] * centres.bandwidths[centre]);
        for (double& slope : slopes) slope *= scale;
      } else {
        for (double& slope : slopes) slope = weight / slope;
      }
      for (size_t axis = 0; axis < points.count(); ++axis) {
        const double position = centres.coordinates[axis * count + centre];
        for (size_t row = 0; row < slopes.size(); ++row) {
          gradient[axis][first + row] += slopes[row] * (chunk[axis][row] - position);
        }
      }
    }
  }
}

void AddTrendGradient(const Trend& trend, int output, const Columns& features, Columns& gradient) {
  if (trend.coefficients.empty() || trend.degree == 0) return;
  const size_t count = features.count();
  const double* coefficient = &trend.coefficients[output * TrendTermCount(trend.degree, count) + 1];
  for (size_t i = 0; i < count; ++i, ++coefficient) {
    for (double& slope : gradient[i]) slope += *coefficient;
  }
  for (size_t i = 0; trend.degree == 2 && i < count; ++i) {
    for (size_t j = i; j < count; ++j, ++coefficient) {
      for (size_t row = 0; row < features.rows(); ++row) {
        gradient[i][row] += *coefficient * features[j][row];
        gradient[j][row] += *coefficient * features[i][row];
      }
    }
  }
}

// The map that takes a gradient in the coordinates to one in the features.
Metric Transposed(const Metric& metric, size_t feature_count) {
  if (metric.matrix.empty()) return {};
  Metric transposed{{}, std::vector<double>(feature_count)};
  for (size_t i = 0; i < feature_count; ++i) {
    for (size_t entry = i; entry < metric.matrix.size(); entry += feature_count) {
      transposed.matrix.push_back(metric.matrix[entry]);
    }
  }
  return transposed;
}

}  // namespace

void ExpansionEvaluator::Gradient(const Columns& features, int output, Columns& gradient) const {
  const KernelExpansion& expansion = *expansion_;
  if (!IsSmooth(expansion)) {
    const auto values = [&](const Columns& at, Columns& out) { Evaluate(at, output, 1, out); };
    return Differentiate(expansion, features, 1, values, gradient);
  }
  Columns points;
  ApplyMetric(expansion.metric, features, points);
  Columns in_coordinates(points.count(), points.rows());
  if (sum_) KernelGradient(expansion, *sum_, output, points, in_coordinates);
  ApplyMetric(Transposed(expansion.metric, features.count()), in_coordinates, gradient);
  AddTrendGradient(expansion.trend, output, features, gradient);
}

}  // namespace kerneltd
