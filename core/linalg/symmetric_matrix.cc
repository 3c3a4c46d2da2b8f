#include "core/linalg/symmetric_matrix.h"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>

namespace kerneltd {
namespace {

Eigen::Map<Eigen::MatrixXd> AsMatrix(Columns& columns) {
  return {columns.data(), static_cast<Eigen::Index>(columns.rows()),
          static_cast<Eigen::Index>(columns.count())};
}

Eigen::Map<const Eigen::MatrixXd> AsMatrix(const Columns& columns) {
  return {columns.data(), static_cast<Eigen::Index>(columns.rows()),
          static_cast<Eigen::Index>(columns.count())};
}

}  // namespace

Eigensystem Diagonalise(const Columns& symmetric) {
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(AsMatrix(symmetric));
  const size_t size = symmetric.rows();
  Eigensystem system{std::vector<double>(size), Columns(size, size)};
  std::reverse_copy(solver.eigenvalues().data(), solver.eigenvalues().data() + size,
                    system.values.begin());
  AsMatrix(system.vectors) = solver.eigenvectors().rowwise().reverse();
  return system;
}

std::optional<Columns> CholeskyFactor(Columns symmetric) {
  auto matrix = AsMatrix(symmetric);
  const Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>> in_place(matrix);
  if (in_place.info() != Eigen::Success) return std::nullopt;
  return symmetric;
}

void CholeskySolve(const Columns& factor, Columns& sides) {
  const auto lower = AsMatrix(factor);
  const auto solve = [&](auto solutions) {
    lower.triangularView<Eigen::Lower>().solveInPlace(solutions);
    lower.transpose().triangularView<Eigen::Upper>().solveInPlace(solutions);
  };
  // Eigen repacks the factor for a matrix of sides, which takes longer than solving for one does.
  sides.count() == 1 ? solve(AsMatrix(sides).col(0)) : solve(AsMatrix(sides));
}

}  // namespace kerneltd
