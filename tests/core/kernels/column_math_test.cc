#include "core/linalg/column_math.h"

#include <cmath>
#include <numbers>
#include <vector>

#include "core/support/interval.h"
#include "tests/core/kernels/each_target.h"

namespace kerneltd {
namespace {

using ColumnMathTest = EachTargetTest;

double Cdf(double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }

void ExpectAgreement(void (*each)(std::span<const double>, std::span<double>),
                     double (*reference)(double), double relative, double absolute = 0) {
  std::vector<double> arguments = {0, 1, -1e300, 1e300, 1e-310, 709.5, -720, 1e5};
  arguments.insert(arguments.end(), {kInfinity, -kInfinity, std::nan("")});
  for (double x = -36; x < 36; x += 0.173) arguments.push_back(x);
  std::vector<double> results = arguments;
  each(results, results);
  for (size_t i = 0; i < arguments.size(); ++i) {
    const double expected = reference(arguments[i]);
    if (std::isnan(expected)) {
      EXPECT_TRUE(std::isnan(results[i])) << arguments[i];
    } else if (results[i] != expected) {
      EXPECT_NEAR(results[i], expected, relative * std::abs(expected) + absolute) << arguments[i];
    }
  }
}

TEST_P(ColumnMathTest, AgreesWithTheStandardLibraryEverywhere) {
  ExpectAgreement(ExpEach, std::exp, 1e-15);
  ExpectAgreement(LogEach, std::log, 1e-15);
  ExpectAgreement(SinEach, std::sin, 1e-15, 1e-15);
  ExpectAgreement(CosEach, std::cos, 1e-15, 1e-15);
  ExpectAgreement(NormalCdfEach, Cdf, 1e-11);
}

TEST_P(ColumnMathTest, QuantileInvertsTheCdf) {
  std::vector<double> points;
  std::vector<double> quantiles;
  for (double x = -37; x < 3; x += 0.071) {
    points.push_back(x);
    quantiles.push_back(Cdf(x));
  }
  NormalQuantileEach(quantiles, quantiles);
  for (size_t i = 0; i < points.size(); ++i) EXPECT_NEAR(quantiles[i], points[i], 5e-14);
}

INSTANTIATE_TEST_SUITE_P(Targets, ColumnMathTest,
                         testing::ValuesIn(hwy::SupportedAndGeneratedTargets()));

}  // namespace
}  // namespace kerneltd
