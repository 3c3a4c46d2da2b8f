#include "core/solvers/least_squares/kernel_regression.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>

#include "core/linalg/column_products.h"
#include "core/linalg/symmetric_matrix.h"
#include "core/support/bisection.h"
#include "core/support/interval.h"

namespace kerneltd {
namespace {

// About the rounding error of the Gram matrix, below which a ridge means nothing.
constexpr double kLeastRidge = 1e-15;
// Keeps the equations solvable when terms of the trend are zero or depend on each other.
constexpr double kTrendRidge = 1e-13;
// How fast both grow while the factorisation fails.
constexpr double kRidgeGrowth = 30;
// The search for a smoothing ridge ends within a factor of about four.
constexpr double kMostRidge = 1e-3;
constexpr int kBisections = 4;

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
                                   std::span<const double> row_weights)
    : kernel_count_(basis.kernel_count()), ridge_(std::max(ridge, kLeastRidge)) {
  for (const double weight : row_weights) row_scales_.push_back(std::sqrt(weight));
  basis.Design(features, design_);
  ScaleRows(row_scales_, design_);
  InnerProducts(design_, design_, gram_);
  factor_ = Factorise(ridge_);
}

Columns KernelRegression::Factorise(double ridge) const {
  for (double boost = 1; boost * kLeastRidge < 1; boost *= kRidgeGrowth) {
    Columns gram = gram_;
    Penalise(0, kernel_count_, ridge * boost, gram);
    Penalise(kernel_count_, gram.count(), kTrendRidge * boost, gram);
    if (std::optional<Columns> factor = CholeskyFactor(std::move(gram))) return *std::move(factor);
  }
  // A design that is not finite never factorises. It is left to give coefficients that are not.
  return gram_;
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

void KernelRegression::FitSmoothly(const Columns& targets, double smoothing,
                                   Columns& coefficients) const {
  Columns scaled = targets;
  ScaleRows(row_scales_, scaled);
  Columns sides;
  InnerProducts(design_, scaled, sides);
  const auto squared_error = [&](const Columns& factor, Columns& solution) {
    solution = sides;
    CholeskySolve(factor, solution);
    Columns errors;
    CombineColumns(design_, solution.all(), errors);
    AddScaled(scaled.all(), -1, 0, errors.all());
    return std::transform_reduce(errors.all().begin(), errors.all().end(), errors.data(), 0.0);
  };
  const double absorbed = static_cast<double>(kernel_count_) / static_cast<double>(design_.rows());
  const double allowed = (1 + smoothing * absorbed) * squared_error(factor_, coefficients);
  Columns trial;
  const auto is_too_loose = [&](double log_ridge) {
    const bool close = squared_error(Factorise(std::exp(log_ridge)), trial) <= allowed;
    if (close) std::swap(coefficients, trial);
    return !close;
  };
  Bisect({std::log(ridge_), std::log(kMostRidge)}, kBisections, is_too_loose).IgnoreError();
}

}  // namespace kerneltd
