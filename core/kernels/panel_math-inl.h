// What the SIMD loops over panels share. Highway includes this once for each target.
#if defined(CORE_KERNELS_PANEL_MATH_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef CORE_KERNELS_PANEL_MATH_INL_H_
#undef CORE_KERNELS_PANEL_MATH_INL_H_
#else
#define CORE_KERNELS_PANEL_MATH_INL_H_
#endif

#include <algorithm>

#include "core/kernels/panel_sum.h"
#include "core/kernels/simd_math-inl.h"
#include "core/support/normal.h"

HWY_BEFORE_NAMESPACE();
namespace kerneltd::HWY_NAMESPACE {

using NodeTag = hn::CappedTag<double, kPanelNodes>;
using NodeVector = hn::Vec<NodeTag>;
inline constexpr NodeTag kNodeTag;
inline constexpr int kLanes = hn::MaxLanes(kNodeTag);

template <class D, class V>
HWY_INLINE V Gaussian(D d, V z) {
  return FastExp(d, hn::Mul(hn::Mul(z, z), hn::Set(d, -0.5)));
}

struct PanelRange {
  int begin;
  int end;
};

// The panels of `run` that meet the interval within `reach` of `middle`.
HWY_INLINE PanelRange PanelsNear(const PanelRun& run, double middle, double reach) {
  const auto clamp = [&](double y, double extra) {
    const double panel = (y - run.low) * run.density + extra;
    return static_cast<int>(std::clamp(panel, 0.0, 1.0 * run.count));
  };
  return {clamp(middle - reach, 0), clamp(middle + reach, 1)};
}

// E[line(Y); Y < edge], where Y is the step from x, in its two terms
//
//   constant * Phi(z)  and  slope * forward * Phi(z - bandwidth),
//
// with z = (edge - x - drift) / bandwidth and forward = E[exp(Y)].
template <class V>
struct LineTerms {
  V constant;
  V linear;
  // exp(-z^2 / 2).
  V gaussian;
};

// `edge_price` is exp(edge). Both tails share one Gaussian, since
// forward * phi(z - bandwidth) = edge_price * phi(z).
template <class D, class V>
HWY_INLINE LineTerms<V> LineBelow(D d, PriceLine line, double edge_price, double bandwidth, V z,
                                  V log_forward) {
  const V gaussian = Gaussian(d, z);
  const V shifted = hn::Sub(z, hn::Set(d, bandwidth));
  V share = hn::Mul(gaussian, ScaledNormalTail(d, hn::Abs(z)));
  V price =
      hn::Mul(hn::Mul(gaussian, hn::Set(d, edge_price)), ScaledNormalTail(d, hn::Abs(shifted)));
  if (const auto is_inside = hn::Gt(z, hn::Zero(d)); !hn::AllFalse(d, is_inside)) {
    share = hn::IfThenElse(is_inside, hn::Sub(hn::Set(d, 1), share), share);
    price = hn::IfThenElse(hn::Gt(shifted, hn::Zero(d)), hn::Sub(FastExp(d, log_forward), price),
                           price);
  }
  return {hn::Mul(share, hn::Set(d, line.constant)), hn::Mul(price, hn::Set(d, line.slope)),
          gaussian};
}

}  // namespace kerneltd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // CORE_KERNELS_PANEL_MATH_INL_H_
