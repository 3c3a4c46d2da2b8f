#include "core/options/correlation.h"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <utility>
#include <vector>

namespace kerneltd {

double LeastEigenvalue(std::span<const double> matrix, size_t size) {
  const auto rows = static_cast<Eigen::Index>(size);
  const Eigen::MatrixXd whole = Eigen::MatrixXd::Map(matrix.data(), rows, rows);
  return Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd>(whole, Eigen::EigenvaluesOnly)
      .eigenvalues()[0];
}

absl::StatusOr<double> ShiftCorrelations(double most, Market& market) {
  // Prices bend on the scale of the least eigenvalue, so the shift is a small part of that.
  constexpr double kShareOfEigenvalue = 0.02;
  constexpr double kLeastShareOfMost = 0.2;
  const size_t size = market.assets.size();
  const double amount = std::clamp(kShareOfEigenvalue * LeastEigenvalue(market.correlation, size),
                                   kLeastShareOfMost * most, most);
  const auto shifted_by = [&](double shift) {
    std::vector<double> matrix = market.correlation;
    for (size_t i = 0; i < matrix.size(); ++i) matrix[i] += i % (size + 1) == 0 ? 0 : shift;
    return matrix;
  };
  const double up = LeastEigenvalue(shifted_by(amount), size);
  const double down = LeastEigenvalue(shifted_by(-amount), size);
  if (std::max(up, down) < -kEigenvalueRounding) {
    return absl::FailedPreconditionError(
        "greeks has GREEK_CORRELATION, but the correlation matrix is singular, and would not be "
        "valid with all its correlations moved either up or down");
  }
  const double shift = up > down ? amount : -amount;
  market.correlation = shifted_by(shift);
  return shift;
}

}  // namespace kerneltd
