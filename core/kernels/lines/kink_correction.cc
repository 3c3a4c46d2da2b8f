#include "core/kernels/lines/kink_correction.h"

#include "core/linalg/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/lines/kink_correction.cc"
#include "hwy/foreach_target.h"
// Below foreach_target.h, so that each target gets its own copy.
#include "core/linalg/simd_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace kerneltd::HWY_NAMESPACE {
namespace {

using Matrix = std::array<Stencil, kStencilNodes>;

// By node and then n, the coefficient of x^n in the Lagrange polynomials of x = -3.5, ..., 3.5: the
// inverse of the Vandermonde matrix. Mirrored nodes differ only in the signs of the odd powers.
constexpr Matrix kLagrange = [] {
  Matrix matrix = {};
  for (int node = 0; node < kStencilNodes; ++node) {
    Stencil& product = matrix[node] = {1};
    for (int other = 0; other < kStencilNodes; ++other) {
      if (other == node) continue;
      const double zero = other - kNodeBeforeKink - 0.5;
      for (int n = kStencilNodes - 1; n >= 0; --n) {
        product[n] = ((n > 0 ? product[n - 1] : 0) - zero * product[n]) / (node - other);
      }
    }
  }
  return matrix;
}();

constexpr int kPairs = kStencilNodes / 2;

// A polynomial in each lane.
template <class D>
using Coefficients = hn::Vec<D>[kStencilNodes];

template <class D>
HWY_INLINE void Interpolate(D d, const double* values, size_t stride, Coefficients<D>& polynomial) {
  for (auto& coefficient : polynomial) coefficient = hn::Zero(d);
  for (int node = 0; node < kPairs; ++node) {
    const auto left = hn::LoadU(d, values + node * stride);
    const auto right = hn::LoadU(d, values + (kStencilNodes - 1 - node) * stride);
    for (int n = 0; n < kStencilNodes; ++n) {
      const auto pair = n % 2 == 0 ? hn::Add(left, right) : hn::Sub(left, right);
      polynomial[n] = hn::MulAdd(hn::Set(d, kLagrange[node][n]), pair, polynomial[n]);
    }
  }
}

// The one from -0.5 to 0.5, where the polynomial has the values `before` and `after`.
template <class D, class V>
HWY_INLINE V Root(D d, const Coefficients<D>& polynomial, V before, V after) {
  // From the chord's root, these leave less error than the polynomial has.
  constexpr int kNewtonSteps = 2;
  const V half = hn::Set(d, 0.5);
  V x = hn::Sub(hn::Div(before, hn::Sub(before, after)), half);
  for (int step = 0; step < kNewtonSteps; ++step) {
    V value = polynomial[kStencilNodes - 1];
    V slope = hn::Zero(d);
    for (int n = kStencilNodes - 2; n >= 0; --n) {
      slope = hn::MulAdd(slope, x, value);
      value = hn::MulAdd(value, x, polynomial[n]);
    }
    const V move = hn::IfThenZeroElse(hn::Eq(slope, hn::Zero(d)), hn::Div(value, slope));
    x = hn::Min(hn::Max(hn::Sub(x, move), hn::Neg(half)), half);
  }
  return x;
}

// To the right of the root, the integral of x^n exceeds its sum over the nodes by
//
//   (B_{n+1}(1/2) - root^{n+1}) / (n + 1),
//
// with Bernoulli polynomials B. The correction has the moments that the jump's sum thus lacks.
template <class D>
HWY_INLINE void Correct(D d, double* jump, size_t stride) {
  constexpr int kMoments = 2 * kStencilNodes - 1;
  static constexpr std::array<double, kMoments> kBernoulliAtHalf = {
      0, -1.0 / 12,       0, 7.0 / 240,           0, -31.0 / 1344,     0, 127.0 / 3840,
      0, -2555.0 / 33792, 0, 1414477.0 / 5591040, 0, -57337.0 / 49152, 0};
  Coefficients<D> polynomial;
  Interpolate(d, jump, stride, polynomial);
  const auto root = Root(d, polynomial, hn::LoadU(d, jump + kNodeBeforeKink * stride),
                         hn::LoadU(d, jump + (kNodeBeforeKink + 1) * stride));
  hn::Vec<D> excess[kMoments];
  auto power = root;
  for (int n = 0; n < kMoments; ++n, power = hn::Mul(power, root)) {
    excess[n] = hn::Mul(hn::Sub(hn::Set(d, kBernoulliAtHalf[n]), power), hn::Set(d, 1.0 / (n + 1)));
  }
  hn::Vec<D> lacking[kStencilNodes];
  for (int n = 0; n < kStencilNodes; ++n) {
    lacking[n] = hn::Zero(d);
    for (int m = 0; m < kStencilNodes; ++m) {
      lacking[n] = hn::MulAdd(polynomial[m], excess[m + n], lacking[n]);
    }
  }
  for (int node = 0; node < kPairs; ++node) {
    auto even = hn::Zero(d);
    auto odd = even;
    for (int n = 0; n < kStencilNodes; n += 2) {
      even = hn::MulAdd(hn::Set(d, kLagrange[node][n]), lacking[n], even);
      odd = hn::MulAdd(hn::Set(d, kLagrange[node][n + 1]), lacking[n + 1], odd);
    }
    hn::StoreU(hn::Add(even, odd), d, jump + node * stride);
    hn::StoreU(hn::Sub(even, odd), d, jump + (kStencilNodes - 1 - node) * stride);
  }
}

}  // namespace

void CorrectMany(size_t count, Stencils& jumps) {
  const hn::ScalableTag<double> d;
  for (size_t i = 0; i < count; i += hn::Lanes(d)) Correct(d, &jumps[i], kKinksAtOnce);
}

}  // namespace kerneltd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kerneltd {

HWY_EXPORT(CorrectMany);

void CorrectKinks(size_t count, Stencils& jumps) {
  HWY_DYNAMIC_DISPATCH(CorrectMany)(count, jumps);
}

}  // namespace kerneltd
#endif  // HWY_ONCE
