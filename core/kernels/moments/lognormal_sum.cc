#include "core/kernels/moments/lognormal_sum.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>

#include "core/linalg/column_math.h"
#include "core/linalg/column_products.h"

namespace kerneltd {
namespace {

// Added to the variance before its root is taken, which keeps that smooth and safe to divide by.
constexpr double kLeastVariance = 1e-10;
// Keeps the inverse of a sum finite when every variable is as good as zero.
constexpr double kLeastTotal = 1e-300;

struct Sum {
  void Take(const Columns& log_means, const std::vector<double>& covariance) {
    const size_t rows = log_means.rows();
    shares.Resize(log_means.count(), rows);
    ExpEach(log_means.all(), shares.all());
    totals.assign(rows, kLeastTotal);
    for (size_t i = 0; i < shares.count(); ++i) AddScaled(shares[i], 1, 0, totals);
    std::vector<double> inverses(rows);
    std::ranges::transform(totals, inverses.begin(), [](double total) { return 1 / total; });
    for (size_t i = 0; i < shares.count(); ++i) {
      std::ranges::transform(shares[i], inverses, shares[i].begin(), std::multiplies());
    }
    CombineColumns(shares, covariance, exposures);
    variances.assign(rows, 0);
    for (size_t i = 0; i < shares.count(); ++i) {
      for (size_t row = 0; row < rows; ++row) variances[row] += shares[i][row] * exposures[i][row];
    }
    for (double& variance : variances) variance = std::max(variance, 0.0) + kLeastVariance;
  }

  Columns shares;
  // Each logarithm's covariance with that of the sum.
  Columns exposures;
  std::vector<double> totals;
  std::vector<double> variances;
};

}  // namespace

void LognormalSum(const Columns& log_means, const std::vector<double>& covariance,
                  Columns& moments) {
  thread_local Sum sum;
  sum.Take(log_means, covariance);
  moments.Resize(2, log_means.rows());
  LogEach(sum.totals, moments[0]);
  AddScaled(sum.variances, -0.5, 0, moments[0]);
  std::ranges::transform(sum.variances, moments[1].begin(),
                         [](double variance) { return std::sqrt(variance); });
}

void PullBackLognormalSum(const Columns& log_means, const std::vector<double>& covariance,
                          const Columns& gradient, Columns& slopes) {
  Sum sum;
  sum.Take(log_means, covariance);
  // Twice the derivative in the variance.
  std::vector<double> twice(log_means.rows());
  for (size_t row = 0; row < twice.size(); ++row) {
    twice[row] = gradient[1][row] / std::sqrt(sum.variances[row]) - gradient[0][row];
  }
  slopes.Resize(log_means.count(), log_means.rows());
  for (size_t i = 0; i < slopes.count(); ++i) {
    for (size_t row = 0; row < twice.size(); ++row) {
      const double excess = sum.exposures[i][row] - sum.variances[row];
      slopes[i][row] = sum.shares[i][row] * (gradient[0][row] + twice[row] * excess);
    }
  }
}

}  // namespace kerneltd
