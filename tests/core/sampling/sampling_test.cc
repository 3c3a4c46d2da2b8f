#include <gmock/gmock.h>

#include <cmath>
#include <set>

#include "core/sampling/random_stream.h"
#include "core/sampling/sobol_points.h"

namespace kerneltd {
namespace {

double MeanProduct(std::span<const double> left, std::span<const double> right) {
  double sum = 0;
  for (size_t row = 0; row < left.size(); ++row) sum += left[row] * right[row];
  return sum / static_cast<double>(left.size());
}

TEST(RandomStreamTest, DrawsDoNotDependOnHowPathsAreBatched) {
  Columns whole(3, 50);
  Columns part(2, 13);
  RandomStream(7).Normals(0, whole);
  RandomStream(7).Normals(21, part);
  for (size_t column = 0; column < 2; ++column) {
    for (size_t row = 0; row < 13; ++row) EXPECT_EQ(part[column][row], whole[column][21 + row]);
  }
}

TEST(RandomStreamTest, ColumnsAndSubstreamsAreIndependentStandardNormals) {
  constexpr size_t kRows = 40000;
  const double four_errors = 4 / std::sqrt(kRows);
  Columns first(2, kRows);
  Columns second(1, kRows);
  RandomStream(0).Substream(0).Normals(0, first);
  RandomStream(0).Substream(1).Normals(0, second);
  EXPECT_NEAR(MeanProduct(first[0], first[0]), 1, std::sqrt(2) * four_errors);
  EXPECT_NEAR(MeanProduct(first[0], first[1]), 0, four_errors);
  EXPECT_NEAR(MeanProduct(first[0], second[0]), 0, four_errors);
}

TEST(SobolPointsTest, FillsEveryCellOnceInAnyAlignedRun) {
  const SobolPoints sobol(kMaxSobolDimensions, RandomStream(3));
  for (const uint64_t first : {uint64_t{0}, uint64_t{640}, (uint64_t{1} << 32) - 64}) {
    Columns points;
    sobol.Uniforms(first, 64, points);
    std::set<int> squares;
    std::set<int> strips;
    for (size_t row = 0; row < 64; ++row) {
      squares.insert(static_cast<int>(points[0][row] * 8) * 8 +
                     static_cast<int>(points[1][row] * 8));
      strips.insert(static_cast<int>(points[kMaxSobolDimensions - 1][row] * 64));
    }
    EXPECT_EQ(squares.size(), 64);
    EXPECT_EQ(strips.size(), 64);
  }
}

TEST(SobolPointsTest, StartsAnywhereAndDiffersByShift) {
  const SobolPoints sobol(4, RandomStream(3));
  Columns whole;
  Columns part;
  sobol.Uniforms(0, 100, whole);
  sobol.Uniforms(77, 5, part);
  EXPECT_EQ(part[3][4], whole[3][81]);
  SobolPoints(4, RandomStream(4)).Uniforms(77, 5, part);
  EXPECT_NE(part[3][4], whole[3][81]);
}

}  // namespace
}  // namespace kerneltd
