#include "core/solvers/least_squares/kernel_basis.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "core/kernels/expansion_evaluator.h"
#include "core/kernels/scattered/kernel_sum.h"
#include "core/mdp/lookahead.h"
#include "core/support/interval.h"

namespace kerneltd {
namespace {

// Up to here the farthest point is the best next centre. In more dimensions it is always an
// outlier, so one is drawn with a chance in proportion to its squared distance (k-means++).
constexpr size_t kMaxGreedyDimensions = 2;
// The neighbours whose mean squared distance measures the spacing at a centre.
constexpr size_t kSpacingNeighbours = 3;

void SquaredDistances(const Columns& points, size_t from, std::vector<double>& distances) {
  distances.assign(points.rows(), 0);
  for (size_t k = 0; k < points.count(); ++k) {
    const std::span<const double> column = points[k];
    const double origin = column[from];
    for (size_t row = 0; row < column.size(); ++row) {
      distances[row] += (column[row] - origin) * (column[row] - origin);
    }
  }
}

size_t DrawInProportion(const std::vector<double>& scores, double uniform) {
  double remaining = uniform * std::reduce(scores.begin(), scores.end());
  size_t row = 0;
  while (row + 1 < scores.size() && (remaining -= scores[row]) > 0) ++row;
  return row;
}

std::vector<size_t> ChooseCentres(const Columns& points, size_t count,
                                  std::span<const double> importance, const RandomStream& random) {
  // Each point's importance times its squared distance from the nearest centre.
  std::vector<double> scores(points.rows(), kInfinity);
  std::vector<double> distances;
  std::vector<size_t> chosen = {points.rows() / 2};
  while (chosen.size() < count) {
    SquaredDistances(points, chosen.back(), distances);
    for (size_t row = 0; row < importance.size(); ++row) distances[row] *= importance[row];
    for (size_t row = 0; row < scores.size(); ++row) {
      scores[row] = std::min(scores[row], distances[row]);
    }
    const size_t next = points.count() <= kMaxGreedyDimensions
                            ? std::ranges::max_element(scores) - scores.begin()
                            : DrawInProportion(scores, UniformFromBits(random.Bits(chosen.size())));
    if (!(scores[next] > 0)) break;
    chosen.push_back(next);
  }
  return chosen;
}

std::vector<double> SpacedBandwidths(const Columns& centres, double factor) {
  const size_t neighbours = std::min(kSpacingNeighbours, centres.rows() - 1);
  std::vector<double> bandwidths(centres.rows(), factor);
  std::vector<double> distances;
  for (size_t centre = 0; neighbours > 0 && centre < centres.rows(); ++centre) {
    SquaredDistances(centres, centre, distances);
    // The nearest of all is the centre itself.
    const auto end = distances.begin() + static_cast<std::ptrdiff_t>(neighbours + 1);
    std::partial_sort(distances.begin(), end, distances.end());
    bandwidths[centre] *=
        std::sqrt(std::reduce(distances.begin(), end) / static_cast<double>(neighbours));
  }
  return bandwidths;
}

// Rewrites a polynomial in the standardised features as one in the features themselves.
std::vector<double> Unstandardise(std::span<const double> standard, int degree,
                                  const Standardisation& standardisation) {
  const auto& [means, inverse_scales] = standardisation;
  const size_t count = degree > 0 ? means.size() : 0;
  std::vector<double> raw(standard.size());
  raw[0] = standard[0];
  size_t term = 1 + count;
  for (size_t i = 0; i < count; ++i) {
    const double slope = standard[1 + i] * inverse_scales[i];
    raw[1 + i] += slope;
    raw[0] -= slope * means[i];
    for (size_t j = i; degree > 1 && j < count; ++j, ++term) {
      raw[term] = standard[term] * inverse_scales[i] * inverse_scales[j];
      raw[1 + i] -= raw[term] * means[j];
      raw[1 + j] -= raw[term] * means[i];
      raw[0] += raw[term] * means[i] * means[j];
    }
  }
  return raw;
}

}  // namespace

KernelBasis::KernelBasis(const Columns& features, Metric metric, const BasisOptions& options,
                         const RandomStream& random, std::span<const double> importance)
    : shape_(options.shape),
      metric_(std::move(metric)),
      trend_degree_(options.trend_degree),
      standardisation_(Standardisation::Of(features)) {
  Columns points;
  ApplyMetric(metric_, features, points);
  Columns centres;
  SelectRows(points, ChooseCentres(points, options.centre_count, importance, random), centres);
  centres_.coordinates.assign(centres.all().begin(), centres.all().end());
  centres_.bandwidths = options.bandwidth ? std::vector<double>(centres.rows(), *options.bandwidth)
                                          : SpacedBandwidths(centres, options.bandwidth_factor);
}

size_t KernelBasis::kernel_count() const { return centres_.bandwidths.size(); }

size_t KernelBasis::size() const {
  return kernel_count() + TrendTermCount(trend_degree_, standardisation_.means.size());
}

void KernelBasis::Design(const Columns& features, Columns& design) const {
  const size_t rows = features.rows();
  // Shrinking and growing again keep the storage, and so the kernels' columns.
  design.Resize(size(), rows);
  Columns scratch;
  ApplyMetric(metric_, features, scratch);
  KernelSum(shape_, centres_).Matrix(scratch, design);
  design.Resize(size(), rows);
  TrendTerms(trend_degree_, standardisation_.Apply(features), scratch);
  std::copy_n(scratch.data(), scratch.count() * rows, design[kernel_count()].data());
}

KernelExpansion KernelBasis::Expansion(const Columns& coefficients) const {
  KernelExpansion expansion{.feature_count = static_cast<int>(standardisation_.means.size()),
                            .output_count = static_cast<int>(coefficients.count()),
                            .shape = shape_,
                            .metric = metric_,
                            .centres = centres_,
                            .trend = {.degree = trend_degree_}};
  for (size_t output = 0; output < coefficients.count(); ++output) {
    const std::span<const double> weights = coefficients[output].first(kernel_count());
    expansion.weights.insert(expansion.weights.end(), weights.begin(), weights.end());
    const std::vector<double> trend = Unstandardise(coefficients[output].subspan(kernel_count()),
                                                    trend_degree_, standardisation_);
    expansion.trend.coefficients.insert(expansion.trend.coefficients.end(), trend.begin(),
                                        trend.end());
  }
  return expansion;
}

}  // namespace kerneltd
