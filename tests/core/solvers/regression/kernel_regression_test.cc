#include "core/solvers/least_squares/kernel_regression.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

#include "core/kernels/expansion_evaluator.h"
#include "core/sampling/sobol_points.h"
#include "core/solvers/least_squares/kernel_metric.h"

namespace kerneltd {
namespace {

using Function = std::function<double(double, double)>;

// In the unit square, moved and stretched.
Columns Points(size_t count, uint64_t seed, double offset = 0, double scale = 1) {
  Columns points;
  SobolPoints(2, RandomStream(seed)).Uniforms(0, count, points);
  for (double& x : points[0]) x = offset + scale * x;
  return points;
}

Columns Tabulate(const Function& function, const Columns& points) {
  Columns values(1, points.rows());
  for (size_t row = 0; row < points.rows(); ++row) {
    values[0][row] = function(points[0][row], points[1][row]);
  }
  return values;
}

KernelExpansion FitOf(const Columns& points, const Columns& targets, const Metric& metric,
                      const BasisOptions& options, std::span<const double> weights = {}) {
  const KernelBasis basis(points, metric, options, RandomStream(0));
  Columns coefficients;
  KernelRegression(basis, points, 1e-13, weights).Fit(targets, coefficients);
  return basis.Expansion(coefficients);
}

double WorstError(const KernelExpansion& fit, const Function& function, const Columns& points) {
  Columns values;
  ExpansionEvaluator(fit).Evaluate(points, values);
  const Columns exact = Tabulate(function, points);
  double worst = 0;
  for (size_t row = 0; row < points.rows(); ++row) {
    const double error = std::abs(values[0][row] - exact[0][row]);
    if (!(error <= worst)) worst = error;
  }
  return worst;
}

TEST(KernelRegressionTest, EveryShapeFitsASmoothFunction) {
  const Function function = [](double x, double y) { return std::sin(3 * x) * std::exp(y); };
  const Columns points = Points(1024, 1);
  for (const auto& [shape, tolerance] : {std::pair{KernelShape::kMultiquadric, 0.01},
                                         {KernelShape::kGaussian, 0.01},
                                         {KernelShape::kLaplace, 0.1}}) {
    const KernelExpansion fit =
        FitOf(points, Tabulate(function, points), WhiteningMetric(points), {.shape = shape});
    EXPECT_LT(WorstError(fit, function, Points(200, 2)), tolerance);
  }
}

TEST(KernelRegressionTest, ASmoothFitFollowsLessOfTheNoise) {
  const Function function = [](double x, double y) { return std::sin(3 * x) * std::exp(y); };
  const Columns points = Points(1024, 1);
  Columns targets(1, points.rows());
  RandomStream(2).Normals(0, targets);
  const Columns exact = Tabulate(function, points);
  for (size_t row = 0; row < points.rows(); ++row) {
    targets[0][row] = exact[0][row] + 0.05 * targets[0][row];
  }
  const KernelBasis basis(points, WhiteningMetric(points),
                          {.shape = KernelShape::kMultiquadric, .centre_count = 200},
                          RandomStream(0));
  const KernelRegression regression(basis, points, 1e-13);
  Columns close;
  Columns smooth;
  regression.Fit(targets, close);
  regression.FitSmoothly(targets, 1, smooth);
  const Columns inside = Points(256, 3, 0.1, 0.8);
  EXPECT_LT(WorstError(basis.Expansion(smooth), function, inside),
            0.6 * WorstError(basis.Expansion(close), function, inside));
}

TEST(KernelRegressionTest, RecoversAQuadraticFarFromTheOrigin) {
  const Function function = [](double x, double y) {
    return std::pow((x - 1e6) / 1e3, 2) + (x - 1e6) / 1e3 * y - y;
  };
  const Columns points = Points(256, 1, 1e6, 1e3);
  const KernelExpansion fit = FitOf(points, Tabulate(function, points), WhiteningMetric(points),
                                    {.centre_count = 8, .trend_degree = 2});
  EXPECT_LT(WorstError(fit, function, Points(50, 2, 1e6, 1e3)), 1e-7);
}

TEST(KernelRegressionTest, AGradientMetricResolvesARidge) {
  const Function ridge = [](double x, double y) { return std::tanh(8 * (x - y)); };
  const Columns points = Points(1024, 1);
  const Columns targets = Tabulate(ridge, points);
  Columns gradients(2, 1);
  gradients[0][0] = 1;
  gradients[1][0] = -1;
  const auto error_under = [&](const Metric& metric) {
    return WorstError(FitOf(points, targets, metric, {.centre_count = 32}), ridge, Points(200, 2));
  };
  EXPECT_LT(error_under(GradientMetric(points, gradients, 8, 0.5)),
            error_under(WhiteningMetric(points)) / 20);
}

TEST(KernelRegressionTest, LeavesOutRowsOfNoWeight) {
  const Function plane = [](double x, double y) { return 1 + 2 * x - y; };
  const Columns points = Points(128, 1);
  Columns targets = Tabulate(plane, points);
  std::vector<double> weights(128, 3);
  for (size_t row = 0; row < 128; row += 5) {
    weights[row] = 0;
    targets[0][row] = std::nan("");
  }
  const KernelExpansion fit =
      FitOf(points, targets, WhiteningMetric(points), {.centre_count = 8}, weights);
  EXPECT_LT(WorstError(fit, plane, points), 1e-8);
}

TEST(KernelRegressionTest, FitsTheMeanWhereNoFeatureVaries) {
  Columns points(2, 16);
  std::ranges::fill(points[0], 0.1);
  Columns targets(1, 16);
  for (size_t row = 0; row < 16; ++row) targets[0][row] = static_cast<double>(row);
  const KernelExpansion fit = FitOf(points, targets, WhiteningMetric(points), {});
  EXPECT_LT(WorstError(fit, [](double, double) { return 7.5; }, points), 1e-9);
}

}  // namespace
}  // namespace kerneltd
