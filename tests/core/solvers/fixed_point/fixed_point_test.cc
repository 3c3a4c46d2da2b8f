#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "core/kernels/expansion_evaluator.h"
#include "core/linalg/anderson.h"
#include "core/solvers/least_squares/fixed_point/lattice_dictionary.h"
#include "core/solvers/least_squares/fixed_point/lattice_fit.h"

namespace kerneltd {
namespace {

TEST(Anderson, SolvesASlowLinearIterationInAsManyStepsAsItHasUnknowns) {
  // x <- 1 + rate * x, which alone would take 100,000 steps.
  const std::vector<double> rates = {0.9999, 0.5, -0.9};
  std::vector<double> point(3);
  Anderson anderson(8);
  for (int iteration = 0; iteration < 4; ++iteration) {
    std::vector<double> step;
    for (size_t i = 0; i < 3; ++i) step.push_back(1 + (rates[i] - 1) * point[i]);
    anderson.Advance(point, step);
  }
  for (size_t i = 0; i < 3; ++i) EXPECT_NEAR(point[i] * (1 - rates[i]), 1, 1e-9);
}

TEST(InterpolatingWeights, ReproduceAPlaneEverywhereAndAnyValuesAtThePoints) {
  const std::vector<int> counts = {5, 9};
  const auto fitted = [&](auto function, double x, double y) {
    std::vector<double> values;
    for (int i = 0; i < counts[0]; ++i) {
      for (int j = 0; j < counts[1]; ++j) values.push_back(function(i, j));
    }
    const KernelExpansion expansion{
        .feature_count = 2,
        .centres = LatticeCentres{CountsWithMargins(counts), kInterpolatingBandwidth},
        .weights = InterpolatingWeights(counts, values)};
    Columns point(2, 1);
    point[0][0] = x + kLatticeMargin;
    point[1][0] = y + kLatticeMargin;
    Columns output;
    ExpansionEvaluator(expansion).Evaluate(point, output);
    return output[0][0];
  };
  const auto plane = [](double x, double y) { return 1 + 2 * x - y; };
  const auto rough = [](double x, double y) { return std::sin(7 * x * y + x); };
  for (const auto& [x, y] : {std::pair{0.0, 0.0}, {0.3, 7.9}, {2.5, 4.5}, {4.0, 8.0}}) {
    EXPECT_NEAR(fitted(plane, x, y), plane(x, y), 1e-6);
    EXPECT_NEAR(fitted(rough, std::floor(x), std::floor(y)), rough(std::floor(x), std::floor(y)),
                1e-6);
  }
}

TEST(LatticeExtension, FollowsTheSlopeAndKeepsEachLatticeApart) {
  const std::vector<bool> known = {false, true,  true,  false, false, false,
                                   false, false, false, true,  false, false};
  std::vector<double> values = {0, 2, 3, 0, 0, 0, 0, 0, 0, 7, 0, 0};
  LatticeExtension(std::vector{4}, known).Apply(values.data());
  EXPECT_EQ(values, (std::vector<double>{1, 2, 3, 4, 0, 0, 0, 0, 7, 7, 7, 7}));
}

TEST(LatticeDictionary, GivesMorePointsToTheRougherAxis) {
  const std::vector<int> counts = {20, 20};
  std::vector<double> values;
  for (int point = 0; point < 400; ++point) values.push_back(std::abs(point % 20 - 9.5));
  const KernelExpansion coarser{.centres = LatticeCentres{CountsWithMargins(counts), 1},
                                .weights = InterpolatingWeights(counts, values)};
  const std::vector<int> shared =
      LatticeDictionary::ShareOutPoints(1600, LatticeDictionary::SharesAfter(coarser));
  EXPECT_GT(shared[1], 1.5 * shared[0]);
  EXPECT_LE(shared[0] * shared[1], 1600);
}

}  // namespace
}  // namespace kerneltd
