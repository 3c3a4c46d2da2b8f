// Elementary functions on vectors of doubles. Highway includes this once for each target.
#if defined(CORE_LINALG_SIMD_MATH_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef CORE_LINALG_SIMD_MATH_INL_H_
#undef CORE_LINALG_SIMD_MATH_INL_H_
#else
#define CORE_LINALG_SIMD_MATH_INL_H_
#endif

#include <array>
#include <bit>
#include <cstddef>
#include <numbers>

#include "core/linalg/simd_targets.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace kerneltd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// x^kExponent, for a power of two.
template <size_t kExponent, class V>
HWY_INLINE V PowerBySquaring(V x) {
  if constexpr (kExponent == 1) {
    return x;
  } else {
    return PowerBySquaring<kExponent / 2>(hn::Mul(x, x));
  }
}

// The polynomial with these coefficients, lowest first. Estrin's scheme keeps its latency short.
template <size_t kCount, class D, class V>
HWY_INLINE V Polynomial(D d, const double* coefficients, V x) {
  if constexpr (kCount == 1) {
    return hn::Set(d, coefficients[0]);
  } else {
    constexpr size_t kLower = std::bit_floor(kCount - 1);
    return hn::MulAdd(Polynomial<kCount - kLower>(d, coefficients + kLower, x),
                      PowerBySquaring<kLower>(x), Polynomial<kLower>(d, coefficients, x));
  }
}

// exp(x) to a relative 6e-14, in about half the instructions of Highway's. `x` must be at most 709
// and not NaN. Below -600 it returns exp(-600), so that products of it are not subnormal.
template <class D, class V>
HWY_INLINE V FastExp(D d, V x) {
  // 1 + x times the Chebyshev interpolant of (exp(x) - 1) / x, within log(2) / 2 of zero.
  static constexpr std::array<double, 10> kInterpolant = {1,
                                                          1,
                                                          0.49999999999797917,
                                                          0.16666666666648303,
                                                          0.04166666689097047,
                                                          0.008333333353718381,
                                                          0.001388882167493946,
                                                          0.00019841208754547057,
                                                          2.4876165516204346e-05,
                                                          2.76251033626167e-06};
  // Adding this rounds to a whole number and leaves it, biased as an exponent, in the low bits.
  const V rounder = hn::Set(d, 0x1.8p52 + 1023);
  x = hn::Max(x, hn::Set(d, -600));
  const V biased = hn::MulAdd(x, hn::Set(d, std::numbers::log2e), rounder);
  const V rest = hn::NegMulAdd(hn::Sub(biased, rounder), hn::Set(d, std::numbers::ln2), x);
  const V scale = hn::BitCast(d, hn::ShiftLeft<52>(hn::BitCast(hn::RebindToUnsigned<D>(), biased)));
  return hn::Mul(Polynomial<kInterpolant.size()>(d, kInterpolant.data(), rest), scale);
}

// P(Z > z) exp(z^2 / 2) for a standard normal Z and finite z >= 0.
template <class D, class V>
HWY_INLINE V ScaledNormalTail(D d, V z) {
  // The Chebyshev interpolant of (z + 5) times the result, in (z - 5) / (z + 5), for z up to 39.
  static constexpr std::array<double, 18> kInterpolant = {
      0.7691930497500814,     -0.6653825028897297,    0.4953056159663807,
      -0.3135331566954514,    0.1650203662819134,     -0.06911863817184173,
      0.0207950655501154,     -0.002993382175164444,  -0.0007978632149633316,
      0.0005449283724290094,  -5.938778831499179e-05, -4.985340148365077e-05,
      1.667376797166065e-05,  4.139697540876229e-06,  -2.6978982911048956e-06,
      -4.804695595015036e-07, 3.199678229841474e-07,  8.811600412454307e-08};
  const V pivot = hn::Set(d, 5);
  const V reciprocal = hn::Div(hn::Set(d, 1), hn::Add(z, pivot));
  const V ratio = hn::Mul(hn::Sub(z, pivot), reciprocal);
  return hn::Mul(Polynomial<kInterpolant.size()>(d, kInterpolant.data(), ratio), reciprocal);
}

// P(Z < z) for any z but NaN.
template <class D, class V>
HWY_INLINE V NormalCdf(D d, V z) {
  const V distance = hn::Min(hn::Abs(z), hn::Set(d, 39));
  const V gaussian = FastExp(d, hn::Mul(hn::Mul(distance, distance), hn::Set(d, -0.5)));
  const V tail = hn::Mul(ScaledNormalTail(d, distance), gaussian);
  return hn::IfThenElse(hn::Lt(z, hn::Zero(d)), tail, hn::Sub(hn::Set(d, 1), tail));
}

}  // namespace kerneltd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // CORE_LINALG_SIMD_MATH_INL_H_
