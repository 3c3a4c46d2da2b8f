#include "core/recorded/learners/regression_tree.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <vector>

#include "core/sampling/random_stream.h"

namespace kerneltd {
namespace {

// Over the unit square.
RegressionTree Learn(const std::function<double(double, double)>& function, double noise) {
  std::vector<size_t> rows(4000);
  std::iota(rows.begin(), rows.end(), 0);
  Columns inputs(2, rows.size());
  Columns targets(1, rows.size());
  RandomStream(1).Uniforms(0, inputs);
  RandomStream(2).Normals(0, targets);
  for (const size_t row : rows) {
    targets[0][row] = function(inputs[0][row], inputs[1][row]) + noise * targets[0][row];
  }
  return {inputs, targets, rows, 2};
}

TEST(RegressionTreeTest, LeavesANoisyLineWholeAndIgnoresAnIdleInput) {
  const RegressionTree tree = Learn([](double x, double) { return 3 * x; }, 1);
  EXPECT_EQ(tree.leaf_count(), 1);
  EXPECT_NEAR(tree.Predict({2, 0}), 6, 0.3);
  EXPECT_EQ(tree.Predict({2, 0}), tree.Predict({2, 1}));
}

TEST(RegressionTreeTest, FollowsASlantingKink) {
  const auto kinked = [](double x, double y) { return std::max(x + y - 1.2, 0.0); };
  const RegressionTree tree = Learn(kinked, 0);
  for (double x = 0; x <= 1; x += 0.125) {
    for (double y = 0; y <= 1; y += 0.125) EXPECT_NEAR(tree.Predict({x, y}), kinked(x, y), 0.01);
  }
}

TEST(RegressionTreeTest, ASmallLeafDoesNotRunWildBeyondItsRows) {
  const RegressionTree tree = Learn([](double x, double y) { return x + y > 1 ? 1.0 : 0.0; }, 0);
  for (double y = 0; y <= 1; y += 1.0 / 64) {
    EXPECT_NEAR(tree.Predict({1.5, y}), 1, 4) << y;
    EXPECT_NEAR(tree.Predict({-0.5, y}), 0, 4) << y;
  }
}

}  // namespace
}  // namespace kerneltd
