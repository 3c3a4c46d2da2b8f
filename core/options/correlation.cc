#include "core/options/correlation.h"

#include <Eigen/Cholesky>

namespace kerneltd {

bool IsPositiveSemidefinite(std::span<const double> matrix, size_t size) {
  // Lets through a singular matrix that was written with eight digits.
  constexpr double kRounding = 1e-7;
  const auto rows = static_cast<Eigen::Index>(size);
  Eigen::MatrixXd lifted = Eigen::MatrixXd::Map(matrix.data(), rows, rows);
  lifted.diagonal().array() += kRounding;
  return lifted.llt().info() == Eigen::Success;
}

}  // namespace kerneltd
