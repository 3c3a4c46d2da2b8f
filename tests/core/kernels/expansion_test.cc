#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

#include "core/kernels/expansion_check.h"
#include "core/kernels/expansion_evaluator.h"
#include "core/sampling/random_stream.h"
#include "tests/core/kernels/each_target.h"
#include "tests/support/status_testing.h"

namespace kerneltd {
namespace {

using ExpansionTest = EachTargetTest;
using enum KernelShape;

std::vector<double> Draws(size_t count, uint64_t seed, double low = -1, double high = 1) {
  Columns draws(1, count);
  RandomStream(seed).Uniforms(0, draws);
  std::vector<double> values;
  for (const double draw : draws[0]) values.push_back(low + (high - low) * draw);
  return values;
}

Columns Features(size_t rows) {
  Columns features(3, rows);
  std::ranges::copy(Draws(3 * rows, 9), features.data());
  return features;
}

// Four outputs of three features, in two coordinates.
KernelExpansion Scattered(KernelShape shape, int neighbours = 0) {
  return {.feature_count = 3,
          .output_count = 4,
          .shape = shape,
          .metric = {Draws(6, 1), Draws(2, 2)},
          .centres = ScatteredCentres{Draws(2 * 13, 3), Draws(13, 4, 0.5, 1), neighbours},
          .weights = Draws(4 * 13, 5),
          .trend = {2, Draws(4 * 10, 6)}};
}

KernelExpansion Lattice(bool normalised) {
  KernelExpansion expansion = Scattered(kGaussian);
  expansion.metric = {Draws(6, 1, -3, 3), {9, 11}};
  expansion.centres = LatticeCentres{{19, 24}, 1.2, normalised};
  expansion.weights = Draws(4 * 19 * 24, 5);
  return expansion;
}

// The definition, term by term.
double Naive(const KernelExpansion& expansion, const std::vector<double>& f, int output) {
  std::vector<double> u = expansion.metric.offset;
  for (size_t i = 0; i < 6; ++i) u[i / 3] += expansion.metric.matrix[i] * f[i % 3];
  const auto* lattice = std::get_if<LatticeCentres>(&expansion.centres);
  const auto* scattered = std::get_if<ScatteredCentres>(&expansion.centres);
  const size_t count = CentreCount(expansion);
  std::vector<std::array<double, 3>> terms;
  for (size_t i = 0; i < count; ++i) {
    const auto node = std::div(static_cast<int>(i), 24);
    const double x = lattice ? node.quot : scattered->coordinates[i];
    const double y = lattice ? node.rem : scattered->coordinates[count + i];
    const double h = lattice ? lattice->bandwidth : scattered->bandwidths[i];
    const double r = std::hypot(u[0] - x, u[1] - y);
    const double kernel = expansion.shape == kGaussian  ? std::exp(-r * r / (2 * h * h))
                          : expansion.shape == kLaplace ? std::exp(-r / h)
                                                        : std::hypot(r, h);
    terms.push_back({r, kernel, expansion.weights[output * count + i]});
  }
  const bool nearest = scattered != nullptr && scattered->neighbours > 0;
  if (nearest) {
    std::ranges::sort(terms);
    terms.resize(scattered->neighbours);
  }
  double sum = 0;
  double mass = 0;
  for (const auto& [distance, kernel, weight] : terms) {
    sum += kernel * weight;
    mass += kernel;
  }
  if (nearest || (lattice != nullptr && lattice->normalised)) sum /= mass;
  if (expansion.trend.degree == 0) return sum + expansion.trend.coefficients[output];
  const double* coefficient = &expansion.trend.coefficients[output * 10];
  for (const double term : {1.0, f[0], f[1], f[2], f[0] * f[0], f[0] * f[1], f[0] * f[2],
                            f[1] * f[1], f[1] * f[2], f[2] * f[2]}) {
    sum += *coefficient++ * term;
  }
  return sum;
}

std::vector<double> Row(const Columns& features, size_t row) {
  return {features[0][row], features[1][row], features[2][row]};
}

void ExpectValues(const KernelExpansion& expansion, double tolerance,
                  Precision precision = Precision::kDouble) {
  Must(CheckExpansion(expansion));
  const Columns features = Features(261);
  std::vector<int> levels;
  for (size_t row = 0; row < features.rows(); ++row) levels.push_back(row % 3 == 0 ? 1 : 0);
  const ExpansionEvaluator evaluator(expansion, precision);
  Columns all;
  Columns one;
  Columns by_level;
  evaluator.Evaluate(features, all);
  evaluator.Evaluate(features, 2, 1, one);
  evaluator.EvaluateLevels(features, levels, 2, by_level);
  for (size_t row = 0; row < features.rows(); row += 13) {
    EXPECT_NEAR(all[3][row], Naive(expansion, Row(features, row), 3), tolerance);
    EXPECT_NEAR(one[0][row], Naive(expansion, Row(features, row), 2), tolerance);
    EXPECT_NEAR(by_level[1][row], all[levels[row] * 2 + 1][row], tolerance);
  }
}

TEST_P(ExpansionTest, EveryLayoutAndShapeFollowsTheDefinition) {
  for (const KernelShape shape : {kGaussian, kLaplace, kMultiquadric}) {
    ExpectValues(Scattered(shape), 1e-12);
  }
  ExpectValues(Scattered(kMultiquadric), 1e-5, Precision::kSingle);
  ExpectValues(Scattered(kGaussian, 4), 1e-12);
  ExpectValues(Scattered(kLaplace, 4), 1e-12);
  ExpectValues(Lattice(false), 1e-8);
  ExpectValues(Lattice(true), 1e-8);
  for (KernelExpansion expansion : {Lattice(false), Scattered(kGaussian, 4)}) {
    expansion.trend = {0, Draws(4, 6)};
    ExpectValues(expansion, 1e-8);
  }
}

TEST_P(ExpansionTest, DerivativesMatchDifferencesOfTheDefinition) {
  for (const auto& [expansion, tolerance] :
       {std::pair(Scattered(kGaussian), 1e-5), std::pair(Scattered(kMultiquadric), 1e-5),
        std::pair(Lattice(false), 2e-2)}) {
    const Columns features = Features(70);
    Columns gradient;
    std::vector<double> values(features.rows());
    ExpansionEvaluator(expansion).Gradient(features, 1, gradient, values);
    const std::vector<double> f = Row(features, 66);
    EXPECT_NEAR(values[66], Naive(expansion, f, 1), 1e-8);
    constexpr double kStep = 1e-4;
    const auto moved = [&](double by) { return Naive(expansion, {f[0], f[1], f[2] + by}, 1); };
    EXPECT_NEAR(gradient[2][66], (moved(kStep) - moved(-kStep)) / (2 * kStep), tolerance);
  }
}

INSTANTIATE_TEST_SUITE_P(Targets, ExpansionTest,
                         testing::ValuesIn(hwy::SupportedAndGeneratedTargets()));

TEST(CheckExpansionTest, RefusesEachKindOfDamage) {
  const std::vector<std::function<void(KernelExpansion&)>> damages = {
      [](auto& e) { e.weights.pop_back(); },
      [](auto& e) { e.weights[3] = std::nan(""); },
      [](auto& e) { e.output_count = 0; },
      [](auto& e) { e.feature_count = 2; },
      [](auto& e) { e.metric.offset.pop_back(); },
      [](auto& e) { e.trend.degree = 1; },
      [](auto& e) { e.shape = kLaplace; },
      [](auto& e) { e.centres = LatticeCentres{{24, 19}}; },
      [](auto& e) { e.centres = LatticeCentres{{-19, -24}}; },
      [](auto& e) { e.centres = LatticeCentres{{19, 24}, 1e9}; },
      [](auto& e) { e.centres = ScatteredCentres{{1, 2}, {0}}; },
      [](auto& e) { e.centres = PanelCentres(); }};
  for (const auto& damage : damages) {
    KernelExpansion expansion = Lattice(false);
    damage(expansion);
    EXPECT_THAT(CheckExpansion(expansion),
                FailsWith(absl::StatusCode::kInvalidArgument, "a kernel expansion has"));
  }
}

}  // namespace
}  // namespace kerneltd
