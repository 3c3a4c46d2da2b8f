// The chain rule through BasketFeatures, at the cost of computing them about twice.

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/linalg/column_math.h"
#include "core/linalg/column_products.h"
#include "core/linalg/power_sums.h"
#include "core/options/engines/sampled/basket_features.h"
#include "core/options/engines/sampled/market_step.h"

namespace kerneltd {
namespace {

// The transpose of one matrix on top of another. All three are by rows.
std::vector<double> TransposeOfBoth(std::span<const double> upper, std::span<const double> lower,
                                    size_t columns) {
  std::vector<double> transposed;
  for (size_t column = 0; column < columns; ++column) {
    for (const std::span<const double> matrix : {upper, lower}) {
      for (size_t i = column; i < matrix.size(); i += columns) transposed.push_back(matrix[i]);
    }
  }
  return transposed;
}

void Multiply(std::span<const double> factors, std::span<double> values) {
  for (size_t row = 0; row < values.size(); ++row) values[row] *= factors[row];
}

void AddProducts(std::span<const double> left, std::span<const double> right,
                 std::span<double> sums) {
  for (size_t row = 0; row < sums.size(); ++row) sums[row] += left[row] * right[row];
}

}  // namespace

void BasketFeatures::PullBack(const Columns& log_spots, const Columns& features, Columns gradient,
                              Columns& slopes) const {
  slopes = Columns(log_spots.count(), log_spots.rows());
  Columns copy;
  const Columns& floored = Floored(log_spots, copy);
  if (IsExtreme(basket_)) {
    PullBackExtreme(floored, features, gradient, slopes);
  } else if (basket_ == Basket::kArithmetic) {
    PullBackArithmetic(floored, features, gradient, slopes);
  } else {
    if (proportional_) Multiply(features[0], gradient[0]);
    for (size_t i = 0; i < slopes.count(); ++i) AddScaled(gradient[0], weights_[i], 0, slopes[i]);
    for (size_t k = 1; k < count_; ++k) AddScaled(gradient[k], 1, 0, slopes[payers_[k - 1]]);
  }
  for (const size_t i : payers_) {
    for (size_t row = 0; row < slopes.rows(); ++row) {
      if (log_spots[i][row] < floors_[i]) slopes[i][row] = 0;
    }
  }
}

void BasketFeatures::PullBackArithmetic(const Columns& log_spots, const Columns& features,
                                        Columns& gradient, Columns& slopes) const {
  Columns spots(log_spots.count(), log_spots.rows());
  for (size_t i = 0; i < spots.count(); ++i) ExpEach(log_spots[i], spots[i]);
  Columns levels;
  CombineColumns(spots, weights_, levels);
  PullBackMakeUp(spots, 1, weights_, levels[0], risks_, 1, features, gradient, slopes);
  const std::span<double> in_level = gradient[0];
  if (!proportional_) std::ranges::transform(in_level, levels[0], in_level.begin(), std::divides());
  for (size_t i = 0; i < spots.count(); ++i) {
    Multiply(in_level, spots[i]);
    AddScaled(spots[i], weights_[i], 0, slopes[i]);
  }
}

// The derivative of a p-norm's logarithm is each asset's share of the sum of p-th powers.
void BasketFeatures::PullBackExtreme(const Columns& log_spots, const Columns& features,
                                     Columns& gradient, Columns& slopes) const {
  const double sign = basket_ == Basket::kMaximum ? 1 : -1;
  std::vector<double> largest(log_spots.rows());
  Columns sums;
  Columns powers;
  PowerSums(log_spots, log_weights_, sign, largest, sums, &powers);
  if (count_ > kPowerCount) {
    const std::vector<double> ones(powers.count(), 1);
    const size_t next = PullBackMakeUp(powers, 4 * sign, ones, sums[1], risks_, kPowerCount,
                                       features, gradient, slopes);
    Columns higher = powers;
    Square(higher);
    if (share_count_ > 0) PullBackShares(higher, 8 * sign, sums[2], features, gradient, slopes);
    if (next < count_) {
      Square(higher);
      PullBackMakeUp(higher, 16 * sign, ones, sums[3], {}, next, features, gradient, slopes);
    }
  }
  for (double& power : powers.all()) {
    power = std::sqrt(power);
  }
  for (size_t k = 0; k < kPowerCount; ++k) {
    if (k > 0) Square(powers);
    const std::span<double> scales = gradient[k];
    if (proportional_) Multiply(features[k], scales);
    std::ranges::transform(scales, sums[k], scales.begin(), std::divides());
    for (size_t i = 0; i < powers.count(); ++i) AddProducts(scales, powers[i], slopes[i]);
  }
}

// Each feature is f = level * h(sizes) / total, with no level for a put. So its derivative in the
// logarithm of size i is size_i * (level * h_i - f * weight_i) / total.
size_t BasketFeatures::PullBackMakeUp(const Columns& sizes, double power,
                                      std::span<const double> weights,
                                      std::span<const double> totals, std::span<const double> risks,
                                      size_t first, const Columns& features, Columns& gradient,
                                      Columns& slopes) const {
  const size_t rows = sizes.rows();
  const size_t sources = risks.size() / sizes.count();
  const size_t traits = traits_.size() / sizes.count();
  const size_t first_trait = first + (sources > 0 ? 1 : 0);
  // The derivatives in each source of risk and in each trait.
  Columns parts(sources + traits, rows);
  if (sources > 0) {
    Columns exposures;
    CombineColumns(sizes, risks, exposures);
    std::vector<double> scales(rows);
    SumSquares(exposures, scales);
    for (size_t row = 0; row < rows; ++row) {
      scales[row] = scales[row] > 0 ? gradient[first][row] / std::sqrt(scales[row]) : 0;
    }
    for (size_t j = 0; j < sources; ++j) AddProducts(scales, exposures[j], parts[j]);
  }
  std::copy_n(gradient[first_trait].data(), traits * rows, parts[sources].data());
  Columns in_sizes;
  CombineColumns(parts, TransposeOfBoth(risks, traits_, sizes.count()), in_sizes);
  if (is_spread_) {
    AddProducts(sizes.all(), in_sizes.all(), slopes.all());
    return first_trait + traits;
  }

  std::vector<double> whole(rows);
  for (size_t k = first; k < first_trait + traits; ++k) {
    AddProducts(gradient[k], features[k], whole);
  }
  const std::span<const double> level = features[level_feature()];
  for (size_t i = 0; i < sizes.count(); ++i) {
    if (proportional_) Multiply(level, in_sizes[i]);
    AddScaled(whole, -weights[i], 0, in_sizes[i]);
    for (size_t row = 0; row < rows; ++row) {
      slopes[i][row] += power * sizes[i][row] * in_sizes[i][row] / totals[row];
    }
  }
  for (size_t row = 0; proportional_ && row < rows; ++row) {
    gradient[level_feature()][row] += whole[row] / level[row];
  }
  return first_trait + traits;
}

// The same rule, where h is one of the sizes and every weight is 1.
void BasketFeatures::PullBackShares(const Columns& sizes, double power,
                                    std::span<const double> totals, const Columns& features,
                                    Columns& gradient, Columns& slopes) const {
  std::vector<double> whole(sizes.rows());
  for (size_t i = 0; i < share_count_; ++i) {
    Multiply(features[count_ + i], gradient[count_ + i]);
    AddScaled(gradient[count_ + i], power, 0, slopes[i]);
    AddScaled(gradient[count_ + i], 1, 0, whole);
  }
  for (size_t row = 0; row < whole.size(); ++row) {
    if (proportional_) {
      gradient[level_feature()][row] += whole[row] / features[level_feature()][row];
    }
    whole[row] *= -power / totals[row];
  }
  for (size_t i = 0; i < sizes.count(); ++i) AddProducts(whole, sizes[i], slopes[i]);
}

}  // namespace kerneltd
