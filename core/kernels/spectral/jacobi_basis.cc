#include "core/kernels/spectral/jacobi_basis.h"

#include <Eigen/Eigenvalues>
#include <cmath>

namespace kerneltd {

// Golub and Welsch: the nodes are the eigenvalues of the matrix of the three-term recurrence.
JacobiBasis::JacobiBasis(size_t count, double low_exponent, double high_exponent) {
  const auto size = static_cast<Eigen::Index>(count);
  const double sum = low_exponent + high_exponent;
  const double difference = low_exponent - high_exponent;
  Eigen::VectorXd diagonal(size);
  Eigen::VectorXd beside(size - 1);
  diagonal[0] = difference / (sum + 2);
  for (Eigen::Index row = 1; row < size; ++row) {
    const auto degree = static_cast<double>(row);
    const double scale = 2 * degree + sum;
    const double product = degree * (degree + low_exponent) * (degree + high_exponent);
    diagonal[row] = sum * difference / (scale * (scale + 2));
    beside[row - 1] = 2 / scale * std::sqrt(product * (degree + sum) / (scale * scale - 1));
  }
  Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver;
  solver.computeFromTridiagonal(diagonal, beside, Eigen::EigenvaluesOnly);
  for (const double root : solver.eigenvalues()) nodes_.push_back(0.5 * (1 + root));
  for (const double node : nodes_) {
    double product = 1;
    for (const double other : nodes_) product *= other == node ? 1 : node - other;
    barycentric_weights_.push_back(1 / product);
  }
}

double JacobiBasis::QuadratureWeight(size_t node) const {
  const double weight = barycentric_weights_[node];
  return weight * weight / (nodes_[node] * (1 - nodes_[node]));
}

std::vector<double> JacobiBasis::Slopes() const {
  const size_t count = nodes_.size();
  std::vector<double> slopes(count * count);
  for (size_t row = 0; row < count; ++row) {
    for (size_t column = 0; column < count; ++column) {
      if (column == row) continue;
      const double slope = barycentric_weights_[column] /
                           (barycentric_weights_[row] * (nodes_[row] - nodes_[column]));
      slopes[row * count + column] = slope;
      slopes[row * count + row] -= slope;
    }
  }
  return slopes;
}

// Each is the product over the nodes before its own, times that over the nodes after.
void JacobiBasis::Evaluate(double place, std::span<double> values) const {
  double before = 1;
  for (size_t node = 0; node < nodes_.size(); ++node) {
    values[node] = barycentric_weights_[node] * before;
    before *= place - nodes_[node];
  }
  double after = 1;
  for (size_t node = nodes_.size(); node-- > 0;) {
    values[node] *= after;
    after *= place - nodes_[node];
  }
}

}  // namespace kerneltd
