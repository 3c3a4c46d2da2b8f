#include "core/solvers/least_squares/kernel_metric.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "core/linalg/column_products.h"
#include "core/linalg/standardisation.h"
#include "core/linalg/symmetric_matrix.h"

namespace kerneltd {
namespace {

// Standardised features do not vary along a direction of less variance than this.
constexpr double kLeastVariance = 1e-9;
// Added to each variance, so that nearly dependent features are not stretched into noise.
constexpr double kVarianceFloor = 0.01;
// Two features with a correlation of 0.95 have this much across their diagonal.
constexpr double kFreeVariance = 0.05;
// The share of the gradients' energy that every direction is granted: the gradients come from an
// earlier fit, which may have missed one.
constexpr double kEnergyFloor = 1e-4;

struct Whitening {
  double least_variance = 0;
  std::vector<double> means;
  // A column per whitened coordinate: its factor on each feature.
  Columns forward;
  // A column per whitened coordinate: how a unit step along it moves each feature.
  Columns backward;
};

Whitening Whiten(const Columns& features) {
  const Standardisation standardisation = Standardisation::Of(features);
  const Columns standard = standardisation.Apply(features);
  Columns scatter;
  InnerProducts(standard, standard, scatter);
  const Eigensystem system = Diagonalise(scatter);
  const auto rows = static_cast<double>(features.rows());
  const size_t rank = std::max<size_t>(1, std::ranges::count_if(system.values, [&](double value) {
                                         return value > kLeastVariance * rows;
                                       }));
  Whitening whitening{system.values.back() / rows, standardisation.means,
                      Columns(rank, features.count()), Columns(rank, features.count())};
  for (size_t k = 0; k < rank; ++k) {
    const double deviation = std::sqrt(system.values[k] / rows + kVarianceFloor);
    for (size_t i = 0; i < features.count(); ++i) {
      const double inverse_scale = standardisation.inverse_scales[i];
      whitening.forward[k][i] = system.vectors[k][i] * inverse_scale / deviation;
      whitening.backward[k][i] =
          inverse_scale > 0 ? system.vectors[k][i] * deviation / inverse_scale : 0;
    }
  }
  return whitening;
}

// The metric whose coordinate k is `axes[k]`, given a variance in proportion to `shares[k]`.
Metric Assemble(const Columns& axes, const std::vector<double>& shares,
                const std::vector<double>& means) {
  const double total = std::reduce(shares.begin(), shares.end());
  Metric metric;
  for (size_t k = 0; k < shares.size(); ++k) {
    const double stretch = std::sqrt(shares[k] / total);
    for (const double factor : axes[k]) metric.matrix.push_back(stretch * factor);
    metric.offset.push_back(-stretch *
                            std::inner_product(means.begin(), means.end(), axes[k].begin(), 0.0));
  }
  return metric;
}

}  // namespace

Metric WhiteningMetric(const Columns& features) {
  const Whitening whitening = Whiten(features);
  return Assemble(whitening.forward, std::vector<double>(whitening.forward.count(), 1),
                  whitening.means);
}

bool VaryFreely(const Columns& features) { return Whiten(features).least_variance > kFreeVariance; }

Metric GradientMetric(const Columns& features, const Columns& gradients, size_t max_rank,
                      double anisotropy) {
  const Whitening whitening = Whiten(features);
  Columns whitened;
  CombineColumns(gradients, whitening.backward.all(), whitened);
  Columns outer_product;
  InnerProducts(whitened, whitened, outer_product);
  const Eigensystem system = Diagonalise(outer_product);
  const double energy = std::reduce(system.values.begin(), system.values.end());
  if (!std::isnormal(energy)) return WhiteningMetric(features);

  const size_t size = system.values.size();
  std::vector<double> shares;
  for (size_t k = 0; k < std::min(size, max_rank); ++k) {
    shares.push_back(std::pow(system.values[k] / energy + kEnergyFloor / static_cast<double>(size),
                              2 * anisotropy));
  }
  Columns axes;
  CombineColumns(whitening.forward, system.vectors.all(), axes);
  return Assemble(axes, shares, whitening.means);
}

}  // namespace kerneltd
