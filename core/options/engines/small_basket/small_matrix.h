#ifndef CORE_OPTIONS_ENGINES_SMALL_BASKET_SMALL_MATRIX_H_
#define CORE_OPTIONS_ENGINES_SMALL_BASKET_SMALL_MATRIX_H_

#include <array>
#include <cmath>

namespace kerneltd::small_basket {

inline constexpr int kMostAssets = 4;

// Entries beyond the basket's assets are zero.
using Vector = std::array<double, kMostAssets>;
// By rows.
using Matrix = std::array<Vector, kMostAssets>;

inline double Dot(const Vector& left, const Vector& right) {
  double sum = 0;
  for (int i = 0; i < kMostAssets; ++i) sum += left[i] * right[i];
  return sum;
}

inline Vector Times(const Matrix& matrix, const Vector& vector) {
  Vector product;
  for (int i = 0; i < kMostAssets; ++i) product[i] = Dot(matrix[i], vector);
  return product;
}

inline Matrix Transposed(const Matrix& matrix) {
  Matrix transposed;
  for (int i = 0; i < kMostAssets; ++i) {
    for (int j = 0; j < kMostAssets; ++j) transposed[i][j] = matrix[j][i];
  }
  return transposed;
}

// Adds factor * factor' to `sum`.
inline void AddSquare(const Matrix& factor, Matrix& sum) {
  for (int i = 0; i < kMostAssets; ++i) {
    for (int j = 0; j < kMostAssets; ++j) sum[i][j] += Dot(factor[i], factor[j]);
  }
}

// The lower triangular factor of a positive definite matrix of this size.
inline Matrix Cholesky(const Matrix& matrix, int size) {
  Matrix factor = {};
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j <= i; ++j) {
      const double rest = matrix[i][j] - Dot(factor[i], factor[j]);
      factor[i][j] = j < i ? rest / factor[j][j] : std::sqrt(rest);
    }
  }
  return factor;
}

inline Matrix InverseOfLower(const Matrix& lower, int size) {
  Matrix inverse = {};
  for (int i = 0; i < size; ++i) {
    inverse[i][i] = 1 / lower[i][i];
    for (int j = 0; j < i; ++j) {
      for (int k = j; k < i; ++k) inverse[i][j] -= inverse[i][i] * lower[i][k] * inverse[k][j];
    }
  }
  return inverse;
}

}  // namespace kerneltd::small_basket

#endif  // CORE_OPTIONS_ENGINES_SMALL_BASKET_SMALL_MATRIX_H_
