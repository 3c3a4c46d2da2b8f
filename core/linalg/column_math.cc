#include "core/linalg/column_math.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "core/linalg/simd_targets.h"
#include "core/support/normal.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/linalg/column_math.cc"
#include "hwy/foreach_target.h"
// Below foreach_target.h, so that each target gets its own copy.
#include "core/linalg/simd_math-inl.h"
#include "hwy/contrib/math/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace kerneltd::HWY_NAMESPACE {
namespace {

using Doubles = hn::ScalableTag<double>;
using Vector = hn::Vec<Doubles>;
constexpr Doubles kDoubles;

// Each function has a vector form for arguments from kLow to kHigh, and a scalar one for the rest.
struct Exponential {
  static constexpr double kLow = -700;
  static constexpr double kHigh = 700;
  static HWY_INLINE Vector Of(Vector x) { return hn::Exp(kDoubles, x); }
  static double Elsewhere(double x) { return std::exp(x); }
};

struct Logarithm {
  static constexpr double kLow = std::numeric_limits<double>::min();
  static constexpr double kHigh = std::numeric_limits<double>::max();
  static HWY_INLINE Vector Of(Vector x) { return hn::Log(kDoubles, x); }
  static double Elsewhere(double x) { return std::log(x); }
};

struct Sine {
  static constexpr double kLow = -39000;
  static constexpr double kHigh = 39000;
  static HWY_INLINE Vector Of(Vector x) { return hn::Sin(kDoubles, x); }
  static double Elsewhere(double x) { return std::sin(x); }
};

struct Cosine {
  static constexpr double kLow = Sine::kLow;
  static constexpr double kHigh = Sine::kHigh;
  static HWY_INLINE Vector Of(Vector x) { return hn::Cos(kDoubles, x); }
  static double Elsewhere(double x) { return std::cos(x); }
};

struct Cdf {
  static constexpr double kLow = -30;
  static constexpr double kHigh = std::numeric_limits<double>::max();
  static HWY_INLINE Vector Of(Vector x) { return NormalCdf(kDoubles, x); }
  static double Elsewhere(double x) { return kerneltd::NormalCdf(x); }
};

// Wichura's algorithm AS 241: a ratio of polynomials in each of three ranges.
struct Quantile {
  static constexpr double kLow = std::numeric_limits<double>::min();
  static constexpr double kHigh = 1 - 0x1p-53;

  // The numerator's eight coefficients, then the denominator's.
  using Ratio = std::array<double, 16>;
  // clang-format off
  static constexpr Ratio kMiddle = {
      3.3871328727963666080, 133.14166789178437745, 1971.5909503065514427, 13731.693765509461125,
      45921.953931549871457, 67265.770927008700853, 33430.575583588128105, 2509.0809287301226727,
      1, 42.313330701600911252, 687.18700749205790830, 5394.1960214247511077,
      21213.794301586595867, 39307.895800092710610, 28729.085735721942674, 5226.4952788528545610};
  static constexpr Ratio kTail = {
      1.42343711074968357734, 4.6303378461565452959, 5.7694972214606914055, 3.64784832476320460504,
      1.27045825245236838258, 0.24178072517745061177, 0.0227238449892691845, 7.745450142783414e-4,
      1, 2.05319162663775882187, 1.6763848301838038494, 0.68976733498510000455,
      0.14810397642748007459, 0.0151986665636164572, 5.475938084995345e-4, 1.050750071644416843e-9};
  static constexpr Ratio kFarTail = {
      6.6579046435011037772, 5.4637849111641143699, 1.7848265399172913358, 0.29656057182850489123,
      0.026532189526576123, 0.00124266094738807844, 2.711555568743487578e-5, 2.010334399292288e-7,
      1, 0.59983220655588793769, 0.13692988092273580531, 0.0148753612908506148525,
      7.868691311456132591e-4, 1.846318317510054682e-5, 1.4215117583164459e-7, 2.04426310338994e-15};
  // clang-format on

  static HWY_INLINE Vector Divide(const Ratio& ratio, Vector x) {
    return hn::Div(Polynomial<8>(kDoubles, ratio.data(), x),
                   Polynomial<8>(kDoubles, ratio.data() + 8, x));
  }

  static HWY_INLINE Vector Of(Vector p) {
    const Vector centred = hn::Sub(p, hn::Set(kDoubles, 0.5));
    const Vector middle = hn::Mul(
        centred, Divide(kMiddle, hn::NegMulAdd(centred, centred, hn::Set(kDoubles, 0.180625))));
    const Vector smaller = hn::Min(p, hn::Sub(hn::Set(kDoubles, 1), p));
    const Vector depth = hn::Sqrt(hn::Neg(hn::Log(kDoubles, smaller)));
    Vector tail = Divide(kTail, hn::Sub(depth, hn::Set(kDoubles, 1.6)));
    const auto far = hn::Gt(depth, hn::Set(kDoubles, 5));
    if (!hn::AllFalse(kDoubles, far)) {
      tail = hn::IfThenElse(far, Divide(kFarTail, hn::Sub(depth, hn::Set(kDoubles, 5))), tail);
    }
    return hn::IfThenElse(hn::Le(hn::Abs(centred), hn::Set(kDoubles, 0.425)), middle,
                          hn::CopySign(tail, centred));
  }
  static double Elsewhere(double) { return std::numeric_limits<double>::quiet_NaN(); }
};

// A row's result does not depend on its neighbours, so batches may be cut anywhere.
template <class Function>
void Map(std::span<const double> arguments, std::span<double> results) {
  const size_t lanes = hn::Lanes(kDoubles);
  std::array<double, hn::MaxLanes(kDoubles)> staged;
  for (size_t row = 0; row < arguments.size(); row += lanes) {
    const size_t count = std::min(lanes, arguments.size() - row);
    if (count < lanes) {
      staged.fill(0.5);
      std::copy_n(&arguments[row], count, staged.begin());
    }
    const Vector x = hn::LoadU(kDoubles, count < lanes ? staged.data() : &arguments[row]);
    const Vector y = Function::Of(x);
    const auto inside = hn::And(hn::Ge(x, hn::Set(kDoubles, Function::kLow)),
                                hn::Le(x, hn::Set(kDoubles, Function::kHigh)));
    if (count == lanes && hn::AllTrue(kDoubles, inside)) {
      hn::StoreU(y, kDoubles, &results[row]);
      continue;
    }
    hn::StoreU(y, kDoubles, staged.data());
    for (size_t lane = 0; lane < count; ++lane) {
      const double argument = arguments[row + lane];
      const bool covered = argument >= Function::kLow && argument <= Function::kHigh;
      results[row + lane] = covered ? staged[lane] : Function::Elsewhere(argument);
    }
  }
}

}  // namespace

void MapExp(std::span<const double> in, std::span<double> out) { Map<Exponential>(in, out); }
void MapLog(std::span<const double> in, std::span<double> out) { Map<Logarithm>(in, out); }
void MapSin(std::span<const double> in, std::span<double> out) { Map<Sine>(in, out); }
void MapCos(std::span<const double> in, std::span<double> out) { Map<Cosine>(in, out); }
void MapCdf(std::span<const double> in, std::span<double> out) { Map<Cdf>(in, out); }
void MapQuantile(std::span<const double> in, std::span<double> out) { Map<Quantile>(in, out); }

}  // namespace kerneltd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kerneltd {

HWY_EXPORT(MapExp);
HWY_EXPORT(MapLog);
HWY_EXPORT(MapSin);
HWY_EXPORT(MapCos);
HWY_EXPORT(MapCdf);
HWY_EXPORT(MapQuantile);

void ExpEach(std::span<const double> arguments, std::span<double> results) {
  HWY_DYNAMIC_DISPATCH(MapExp)(arguments, results);
}

void LogEach(std::span<const double> arguments, std::span<double> results) {
  HWY_DYNAMIC_DISPATCH(MapLog)(arguments, results);
}

void SinEach(std::span<const double> arguments, std::span<double> results) {
  HWY_DYNAMIC_DISPATCH(MapSin)(arguments, results);
}

void CosEach(std::span<const double> arguments, std::span<double> results) {
  HWY_DYNAMIC_DISPATCH(MapCos)(arguments, results);
}

void NormalCdfEach(std::span<const double> arguments, std::span<double> results) {
  HWY_DYNAMIC_DISPATCH(MapCdf)(arguments, results);
}

void NormalQuantileEach(std::span<const double> arguments, std::span<double> results) {
  HWY_DYNAMIC_DISPATCH(MapQuantile)(arguments, results);
}

}  // namespace kerneltd
#endif  // HWY_ONCE
