#include "core/kernels/scattered/gaussian_row.h"

#include <gtest/gtest.h>

#include <cmath>

#include "core/sampling/random_stream.h"

namespace kerneltd {
namespace {

TEST(GaussianRowTest, MatchesTheLiteralSums) {
  for (const size_t count : {1, 64, 100}) {
    Columns centres(3, count);
    Columns points(3, 8);
    RandomStream(1).Normals(0, centres);
    RandomStream(2).Normals(0, points);
    for (double& coordinate : centres.all()) coordinate += 1e6;
    for (double& coordinate : points.all()) coordinate += 1e6;
    GaussianRow gaussians(centres, 1.5);
    GaussianRow::Weights ones = gaussians.Zeros();
    std::fill_n(ones.begin(), count, 1.0F);
    for (size_t row = 0; row < points.rows(); ++row) {
      double plain = 0;
      double squares = 0;
      for (size_t centre = 0; centre < count; ++centre) {
        const double distance =
            std::hypot(points[0][row] - centres[0][centre], points[1][row] - centres[1][centre],
                       points[2][row] - centres[2][centre]);
        const double kernel = std::exp(-distance * distance / (2 * 1.5 * 1.5));
        plain += kernel;
        squares += kernel * kernel;
      }
      EXPECT_NEAR(gaussians.MoveTo(points, row, ones), plain, 1e-5 * plain);
      GaussianRow::Weights added = gaussians.Zeros();
      gaussians.AddTo(added, 2);
      const GaussianRow::Sums sums = gaussians.Sum(added);
      EXPECT_NEAR(sums.plain, plain, 1e-5 * plain);
      EXPECT_NEAR(sums.squares, squares, 2e-5 * squares);
      EXPECT_NEAR(sums.weighted, 2 * squares, 4e-5 * squares);
    }
  }
}

}  // namespace
}  // namespace kerneltd
