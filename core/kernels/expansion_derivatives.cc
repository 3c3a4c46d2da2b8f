// The derivatives of an ExpansionEvaluator.

#include <algorithm>
#include <cmath>
#include <variant>
#include <vector>

#include "core/kernels/expansion_evaluator.h"
#include "core/linalg/column_products.h"

namespace kerneltd {
namespace {

// The step of a central difference, in bandwidths. Lattices and averages leave distant kernels out,
// so they jump a little, and a short step would magnify that.
constexpr double kDifferenceStep = 1.0 / 16;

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
  return kDifferenceStep * bandwidth / (stretch > 0 ? stretch : 1);
}

void TakeDifferences(const ExpansionEvaluator& evaluator, const Columns& features, int output,
                     Columns& gradient) {
  gradient.Resize(features.count(), features.rows());
  Columns moved = features;
  Columns above;
  Columns below;
  for (size_t i = 0; i < features.count(); ++i) {
    const double step = DifferenceStep(evaluator.expansion(), i);
    std::ranges::transform(features[i], moved[i].begin(), [&](double x) { return x + step; });
    evaluator.Evaluate(moved, output, 1, above);
    std::ranges::transform(features[i], moved[i].begin(), [&](double x) { return x - step; });
    evaluator.Evaluate(moved, output, 1, below);
    std::ranges::copy(features[i], moved[i].begin());
    std::ranges::transform(above[0], below[0], gradient[i].begin(),
                           [&](double high, double low) { return (high - low) / (2 * step); });
  }
}

void AddTrendGradient(const Trend& trend, int output, const Columns& features, Columns& gradient) {
  if (trend.degree == 0) return;
  const size_t count = features.count();
  const double* coefficient = &trend.coefficients[output * TrendTermCount(trend.degree, count) + 1];
  for (size_t i = 0; i < count; ++i, ++coefficient) {
    for (double& slope : gradient[i]) slope += *coefficient;
  }
  for (size_t i = 0; trend.degree == 2 && i < count; ++i) {
    for (size_t j = i; j < count; ++j, ++coefficient) {
      AddScaled(features[j], *coefficient, 0, gradient[i]);
      AddScaled(features[i], *coefficient, 0, gradient[j]);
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

void ExpansionEvaluator::Gradient(const Columns& features, int output, Columns& gradient,
                                  std::span<double> values) const {
  const KernelExpansion& expansion = *expansion_;
  Columns sums(1, features.rows());
  if (IsSmooth(expansion)) {
    Columns points;
    ApplyMetric(expansion.metric, features, points);
    Columns in_coordinates(points.count(), points.rows());
    if (sum_) {
      const size_t centres = expansion.weights.size() / expansion.output_count;
      sum_->SumWithGradient(points, std::span(expansion.weights).subspan(output * centres, centres),
                            sums[0], in_coordinates);
    }
    ApplyMetric(Transposed(expansion.metric, features.count()), in_coordinates, gradient);
    if (!expansion.trend.coefficients.empty()) {
      AddTrend(expansion.trend, output, features, sums[0]);
      AddTrendGradient(expansion.trend, output, features, gradient);
    }
  } else {
    TakeDifferences(*this, features, output, gradient);
    if (!values.empty()) Evaluate(features, output, 1, sums);
  }
  std::copy_n(sums.data(), values.size(), values.begin());
}

}  // namespace kerneltd
