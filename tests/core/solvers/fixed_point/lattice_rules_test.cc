#include "core/mdp/lattice_rules.h"

#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "core/support/normal.h"

namespace kerneltd {
namespace {

TEST(LatticeRules, AreEachRightForASmoothFunctionAndOnAverageAtAJump) {
  constexpr size_t kRules = 64;
  for (const size_t draws : {2, 3, 4}) {
    const size_t nodes = size_t{16} << 2 * draws;
    ASSERT_TRUE(LatticeRulesSuit(draws, nodes));
    Columns normals;
    std::vector<double> weights;
    MakeLatticeRules(draws, nodes, kRules, RandomStream(1), normals, weights);
    double tail = 0;
    for (size_t rule = 0; rule < kRules; ++rule) {
      double smooth = 0;
      for (size_t row = rule * (nodes + 1); row < (rule + 1) * (nodes + 1); ++row) {
        const double mix = 0.6 * normals[0][row] - 0.8 * normals[draws - 1][row];
        smooth += weights[row] * std::exp(mix / 2);
        tail += mix > 1 ? weights[row] / kRules : 0;
      }
      EXPECT_NEAR(smooth, std::exp(0.125), 2e-5) << draws;
    }
    EXPECT_NEAR(tail, NormalCdf(-1), 2e-3) << draws;
  }
}

}  // namespace
}  // namespace kerneltd
