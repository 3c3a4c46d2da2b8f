#include "core/linalg/column_products.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "core/linalg/power_sums.h"
#include "core/sampling/random_stream.h"

namespace kerneltd {
namespace {

Columns RandomColumns(size_t count, size_t rows, uint64_t seed) {
  Columns columns(count, rows);
  RandomStream(seed).Normals(0, columns);
  return columns;
}

// Sizes on both sides of every tile and vector width.
constexpr size_t kCounts[] = {1, 2, 3, 4, 5, 13};
constexpr size_t kRows[] = {1, 7, 8, 25, 531};

TEST(ColumnProductsTest, CombinesColumnsByAnyMatrix) {
  for (const size_t count : kCounts) {
    for (const size_t rows : kRows) {
      const Columns columns = RandomColumns(count, rows, 1);
      std::vector<double> matrix(6 * count);
      for (size_t k = 0; k < matrix.size(); ++k) matrix[k] = k % count <= k / count ? k % 7 : 0;
      Columns results;
      CombineColumns(columns, matrix, results);
      ASSERT_EQ(results.count(), 6);
      for (size_t k = 0; k < 6 * rows; ++k) {
        double expected = 0;
        for (size_t i = 0; i < count; ++i) {
          expected += matrix[k / rows * count + i] * columns[i][k % rows];
        }
        ASSERT_NEAR(results.data()[k], expected, 1e-12);
      }
    }
  }
}

TEST(ColumnProductsTest, TakesInnerProductsOfTwoSidesOrOfOne) {
  for (const size_t count : kCounts) {
    for (const size_t rows : kRows) {
      const Columns left = RandomColumns(count, rows, 1);
      const Columns other = RandomColumns(7, rows, 2);
      for (const Columns* right : {&left, &other}) {
        Columns products;
        InnerProducts(left, *right, products);
        for (size_t k = 0; k < count * right->count(); ++k) {
          const std::span<const double> column = left[k % count];
          ASSERT_NEAR(
              products.data()[k],
              std::inner_product(column.begin(), column.end(), (*right)[k / count].begin(), 0.0),
              1e-10);
        }
      }
    }
  }
}

TEST(PowerSumsTest, MatchesThePlainFormulas) {
  const Columns logarithms = RandomColumns(3, 19, 3);
  const std::vector<double> offsets = {0, 0.5, -700};
  for (const double sign : {1.0, -1.0}) {
    std::vector<double> largest(19);
    Columns sums;
    Columns fourths;
    PowerSums(logarithms, offsets, sign, largest, sums, &fourths);
    for (size_t row = 0; row < 19; ++row) {
      const auto term = [&](size_t i) { return sign * (logarithms[i][row] + offsets[i]); };
      EXPECT_EQ(largest[row], std::max({term(0), term(1), term(2)}));
      const auto power = [&](size_t i, int p) { return std::exp(p * (term(i) - largest[row])); };
      EXPECT_NEAR(fourths[1][row], power(1, 4), 1e-11);
      for (size_t k = 0; k < kPowerCount; ++k) {
        EXPECT_NEAR(sums[k][row], power(0, 2 << k) + power(1, 2 << k) + power(2, 2 << k), 1e-11);
      }
    }
  }
}

}  // namespace
}  // namespace kerneltd
