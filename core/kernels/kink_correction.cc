#include "core/kernels/kink_correction.h"

#include <algorithm>

#include "core/kernels/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/kink_correction.cc"
#include "hwy/foreach_target.h"
// Below foreach_target.h, so that each target gets its own copy.
#include "core/kernels/simd_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace kerneltd::HWY_NAMESPACE {
namespace {

using Matrix = std::array<double, kStencilNodes * kStencilNodes>;

// The coefficient of x^n in each node's Lagrange polynomial: the inverse of the Vandermonde matrix.
constexpr Matrix LagrangeCoefficients(int node_stride, int power_stride) {
  Matrix matrix = {};
  for (int node = 0; node < kStencilNodes; ++node) {
    Stencil product = {1};
    for (int other = 0; other < kStencilNodes; ++other) {
      if (other == node) continue;
      const double zero = other - kNodeBeforeKink - 0.5;
      for (int n = kStencilNodes - 1; n >= 0; --n) {
        product[n] = ((n > 0 ? product[n - 1] : 0) - zero * product[n]) / (node - other);
      }
    }
    for (int n = 0; n < kStencilNodes; ++n)
      matrix[node * node_stride + n * power_stride] = product[n];
  }
  return matrix;
}

constexpr Matrix kValuesToCoefficients = LagrangeCoefficients(kStencilNodes, 1);
constexpr Matrix kMomentsToWeights = LagrangeCoefficients(1, kStencilNodes);

// The sum of factors[i] times the eight numbers that start at rows + i * stride.
HWY_INLINE Stencil Combine(const Stencil& factors, const double* rows,
                           size_t stride = kStencilNodes) {
  const hn::CappedTag<double, kStencilNodes> d;
  Stencil sums;
  for (size_t lane = 0; lane < kStencilNodes; lane += hn::Lanes(d)) {
    auto sum = hn::Zero(d);
    for (size_t i = 0; i < kStencilNodes; ++i) {
      sum = hn::MulAdd(hn::Set(d, factors[i]), hn::LoadU(d, rows + i * stride + lane), sum);
    }
    hn::StoreU(sum, d, sums.data() + lane);
  }
  return sums;
}

HWY_INLINE Stencil PowersOf(double x) {
  const double square = x * x;
  const double fourth = square * square;
  return {1, x, square, square * x, fourth, fourth * x, fourth * square, fourth * (square * x)};
}

}  // namespace

double FindRoot(const Stencil& values) {
  // From the chord's root, these leave less error than the polynomial has.
  constexpr int kNewtonSteps = 2;
  const Stencil coefficients = Combine(values, kValuesToCoefficients.data());
  double x =
      values[kNodeBeforeKink] / (values[kNodeBeforeKink] - values[kNodeBeforeKink + 1]) - 0.5;
  for (int step = 0; step < kNewtonSteps; ++step) {
    double value = coefficients.back();
    double slope = 0;
    for (int n = kStencilNodes - 2; n >= 0; --n) {
      slope = slope * x + value;
      value = value * x + coefficients[n];
    }
    if (slope != 0) x = std::clamp(x - value / slope, -0.5, 0.5);
  }
  return x;
}

Stencil WeightsAt(double x) { return Combine(PowersOf(x), kMomentsToWeights.data()); }

// To the right of the root, the integral of x^n exceeds its sum over the nodes by
//
//   (B_{n+1}(1/2) - root^{n+1}) / (n + 1),
//
// with Bernoulli polynomials B. The correction has the moments that the jump's sum thus lacks.
Stencil Correct(const Stencil& jump, double root) {
  constexpr int kMoments = 2 * kStencilNodes;
  static constexpr std::array<double, kMoments> kBernoulliAtHalf = {
      0, -1.0 / 12,       0, 7.0 / 240,           0, -31.0 / 1344,     0, 127.0 / 3840,
      0, -2555.0 / 33792, 0, 1414477.0 / 5591040, 0, -57337.0 / 49152, 0, 0};
  const Stencil powers = PowersOf(root);
  const double ninth = powers[4] * powers[5];
  std::array<double, kMoments> excess;
  for (int n = 0; n < kStencilNodes; ++n) {
    const int high = n + kStencilNodes;
    excess[n] = (kBernoulliAtHalf[n] - powers[n] * root) * (1.0 / (n + 1));
    excess[high] = (kBernoulliAtHalf[high] - powers[n] * ninth) * (1.0 / (high + 1));
  }
  const Stencil lacking = Combine(Combine(jump, kValuesToCoefficients.data()), excess.data(), 1);
  return Combine(lacking, kMomentsToWeights.data());
}

}  // namespace kerneltd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kerneltd {

HWY_EXPORT(FindRoot);
HWY_EXPORT(WeightsAt);
HWY_EXPORT(Correct);

double StencilRoot(const Stencil& values) { return HWY_DYNAMIC_DISPATCH(FindRoot)(values); }

Stencil InterpolationWeights(double x) { return HWY_DYNAMIC_DISPATCH(WeightsAt)(x); }

Stencil KinkCorrection(const Stencil& jump, double root) {
  return HWY_DYNAMIC_DISPATCH(Correct)(jump, root);
}

}  // namespace kerneltd
#endif  // HWY_ONCE
