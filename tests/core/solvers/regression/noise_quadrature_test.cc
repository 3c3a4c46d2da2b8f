#include "core/mdp/noise_quadrature.h"

#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <numbers>
#include <vector>

namespace kerneltd {
namespace {

using Integrand = std::function<double(const std::vector<double>&)>;

double Integrate(const NoiseQuadrature& quadrature, const Integrand& integrand,
                 const std::vector<double>& direction = {}) {
  Columns directions(direction.size(), 1);
  std::ranges::copy(direction, directions.data());
  Columns normals;
  quadrature.Nodes(0, 1, directions, normals);
  double sum = 0;
  std::vector<double> z(normals.count());
  for (size_t node = 0; node < quadrature.size(); ++node) {
    for (size_t draw = 0; draw < z.size(); ++draw) z[draw] = normals[draw][node];
    sum += quadrature.Weights(0)[node] * integrand(z);
  }
  return sum;
}

struct Errors {
  double mean = 0;
  double root_mean_square = 0;
};

constexpr int kSeeds = 400;

Errors ErrorsOf(size_t draws, const Integrand& integrand, double exact,
                const std::vector<double>& direction = {}) {
  Errors errors;
  for (int seed = 0; seed < kSeeds; ++seed) {
    const NoiseQuadrature quadrature(draws, {}, 32, 1, RandomStream(seed));
    const double error = Integrate(quadrature, integrand, direction) - exact;
    errors.mean += error / kSeeds;
    errors.root_mean_square += error * error / kSeeds;
  }
  errors.root_mean_square = std::sqrt(errors.root_mean_square);
  return errors;
}

void ExpectUnbiased(const Errors& errors) {
  EXPECT_LT(std::abs(errors.mean), 4 * errors.root_mean_square / std::sqrt(kSeeds));
}

TEST(NoiseQuadratureTest, OneDrawIsNearlyExactForASmoothFunction) {
  const Errors errors =
      ErrorsOf(1, [](const auto& z) { return std::exp(z[0] / 2); }, std::exp(0.125));
  EXPECT_LT(errors.root_mean_square, 1e-8);
}

TEST(NoiseQuadratureTest, IsUnbiasedAtAJump) {
  const double exact = std::erfc(0.3 / std::numbers::sqrt2) / 2;
  for (const size_t draws : {1, 4}) {
    ExpectUnbiased(ErrorsOf(draws, [](const auto& z) { return z.back() > 0.3; }, exact));
  }
}

TEST(NoiseQuadratureTest, TurningTowardAKinkResolvesItAndAnyTurnIsUnbiased) {
  const Integrand kink = [](const auto& z) {
    return std::max((z[1] - 2 * z[3] + 2 * z[4]) / 3, 0.0);
  };
  const double exact = 1 / std::sqrt(2 * std::numbers::pi);
  const Errors toward = ErrorsOf(5, kink, exact, {0, 1, 0, -2, 2});
  EXPECT_LT(toward.root_mean_square, ErrorsOf(5, kink, exact).root_mean_square / 3);
  ExpectUnbiased(toward);
  ExpectUnbiased(ErrorsOf(5, kink, exact, {-3, 1e-6, 1, 0, 0.2}));
  ExpectUnbiased(ErrorsOf(5, kink, exact, {0, 0, 0, 0, 0}));
}

TEST(NoiseQuadratureTest, EnumeratesDiscreteDraws) {
  const NoiseQuadrature discrete(2, {.outcome_probabilities = {{0.5, 0.5}, {0.5, 0.49, 0.01}}}, 16,
                                 4, RandomStream(0));
  EXPECT_TRUE(discrete.exact());
  EXPECT_NEAR(Integrate(discrete, [](const auto& z) { return z[0] > 0 && z[1] > 2.33; }), 0.005,
              1e-15);

  const NoiseQuadrature mixed(2, {.outcome_probabilities = {{0.99, 0.01}, {}}}, 64, 4,
                              RandomStream(0));
  EXPECT_FALSE(mixed.exact());
  EXPECT_NEAR(Integrate(mixed, [](const auto& z) { return z[0] > 2.33 ? z[1] * z[1] : 0; }), 0.01,
              1e-9);
}

}  // namespace
}  // namespace kerneltd
