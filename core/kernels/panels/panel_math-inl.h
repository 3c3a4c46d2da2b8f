// What the SIMD loops over panels share. Highway includes this once for each target.
#if defined(CORE_KERNELS_PANELS_PANEL_MATH_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef CORE_KERNELS_PANELS_PANEL_MATH_INL_H_
#undef CORE_KERNELS_PANELS_PANEL_MATH_INL_H_
#else
#define CORE_KERNELS_PANELS_PANEL_MATH_INL_H_
#endif

#include <algorithm>

#include "core/kernels/panels/panel_sum.h"
#include "core/linalg/simd_math-inl.h"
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

HWY_INLINE NodeVector LineAt(PriceLine line, NodeVector x) {
  const NodeTag d;
  const NodeVector constant = hn::Set(d, line.constant);
  return line.slope == 0 ? constant : hn::MulAdd(FastExp(d, x), hn::Set(d, line.slope), constant);
}

// The nodes of a panel, from the one at index `first`.
HWY_INLINE NodeVector NodesOf(const PanelRule& rule, const PanelRun& run, int panel, int first) {
  const NodeTag d;
  return hn::MulAdd(hn::Load(d, &rule.nodes[first]), hn::Set(d, 0.5 * run.width),
                    hn::Set(d, run.Middle(panel)));
}

struct PanelRange {
  int begin;
  int end;
};

// The panels of `run`, continued over `limits`, that meet the interval within `reach` of `middle`.
HWY_INLINE PanelRange PanelsNear(const PanelRun& run, double middle, double reach,
                                 PanelRange limits) {
  const auto clamp = [&](double y, double extra) {
    const double panel = (y - run.low) * run.density + (extra - limits.begin);
    return limits.begin +
           static_cast<int>(std::clamp(panel, 0.0, 1.0 * (limits.end - limits.begin)));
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

// What the line piece at `index` adds to the remainder at the points `x`, which lie in `span`.
HWY_INLINE NodeVector SumLine(const PanelSum& sum, size_t index, NodeVector x, Interval span) {
  const NodeTag d;
  const PanelCentres& centres = sum.centres();
  const PriceLine line = centres.pieces[index].line;
  const double reach = kGaussianReach * centres.bandwidth;
  const NodeVector log_forward = hn::Add(x, hn::Set(d, sum.log_growth()));
  NodeVector below[2];
  for (size_t side = 0; side < 2; ++side) {
    const double edge = sum.Low(index + side) - centres.drift;
    if (edge < span.low - reach) {
      below[side] = hn::Zero(d);
    } else if (edge > span.high + reach + centres.bandwidth * centres.bandwidth) {
      below[side] = LineAt(line, log_forward);
    } else {
      const auto z = hn::Mul(hn::Sub(hn::Set(d, edge), x), hn::Set(d, sum.sharpness()));
      const auto terms =
          LineBelow(d, line, sum.LowPrice(index + side), centres.bandwidth, z, log_forward);
      below[side] = hn::Add(terms.constant, terms.linear);
    }
  }
  return hn::Mul(hn::Sub(below[1], below[0]), hn::Set(d, centres.discount));
}

}  // namespace kerneltd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // CORE_KERNELS_PANELS_PANEL_MATH_INL_H_
