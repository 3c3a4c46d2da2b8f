#include "core/solvers/kernel_regression.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "core/kernels/column_products.h"
#include "core/solvers/symmetric_matrix.h"

namespace kerneltd {
namespace {

// About the rounding error of the Gram matrix, below which a ridge means nothing.
constexpr double kLeastRidge = 1e-15;
// Keeps the equations solvable when terms of the trend are zero or depend on each other.
constexpr double kTrendRidge = 1e-13;
// How fast both grow while the factorisation fails.
constexpr double kRidgeGrowth = 30;

void ScaleRows(std::span<const double> scales, Columns& columns) {
  for (size_t column = 0; column < columns.count(); ++column) {
    const std::span<double> values = columns[column];
    for (size_t row = 0; row < scales.size(); ++row) {
      values[row] = scales[row] > 0 ? scales[row] * values[row] : 0;
    }
  }
}

// Adds `ridge` times their mean to the diagonal entries in [begin, end).
void Penalise(size_t begin, size_t end, double ridge, Columns& gram) {
  double trace = 0;
  for (size_t i = begin; i < end; ++i) trace += gram[i][i];
  const double penalty = trace > 0 ? ridge * trace / static_cast<double>(end - begin) : 1;
  for (size_t i = begin; i < end; ++i) gram[i][i] += penalty;
}

}  // namespace

KernelRegression::KernelRegression(const KernelBasis& basis, const Columns& features, double ridge,
                                   std::span<const double> row_weights) {
  for (const double weight : row_weights) row_scales_.push_back(std::sqrt(weight));
  basis.Design(features, design_);
  ScaleRows(row_scales_, design_);
  InnerProducts(design_, design_, factor_);
  // A design that is not finite never factorises. It is left to give coefficients that are not.
  for (double boost = 1; boost * kLeastRidge < 1; boost *= kRidgeGrowth) {
    Columns gram = factor_;
    Penalise(0, basis.kernel_count(), std::max(ridge, kLeastRidge) * boost, gram);
    Penalise(basis.kernel_count(), basis.size(), kTrendRidge * boost, gram);
    if (std::optional<Columns> factor = CholeskyFactor(std::move(gram))) {
      factor_ = *std::move(factor);
      return;
    }
  }
}

void KernelRegression::Fit(const Columns& targets, Columns& coefficients) const {
  if (row_scales_.empty()) {
    InnerProducts(design_, targets, coefficients);
  } else {
    Columns scaled = targets;
    ScaleRows(row_scales_, scaled);
    InnerProducts(design_, scaled, coefficients);
  }
  CholeskySolve(factor_, coefficients);
}

}  // namespace kerneltd
