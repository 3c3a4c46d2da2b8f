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

using Part = PanelSum::Part;
using NodeTag = hn::CappedTag<double, kPanelNodes / 2>;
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

HWY_INLINE void AddAtNodes(const PanelRule& rule, PriceLine line, const PanelRun& run,
                           double* values) {
  const NodeTag d;
  for (int panel = 0; panel < run.count; ++panel) {
    for (int i = 0; i < kPanelNodes; i += kLanes, values += kLanes) {
      hn::StoreU(hn::Add(hn::LoadU(d, values), LineAt(line, NodesOf(rule, run, panel, i))), d,
                 values);
    }
  }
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

// A function at two arguments. Those of one lane each share a vector, and so the work.
template <class D, class V, class Function>
HWY_INLINE void AtBoth(D d, Function function, V& first, V& second) {
#if HWY_TARGET != HWY_SCALAR
  if constexpr (hn::MaxLanes(D()) == 1) {
    const hn::Twice<D> pair;
    const auto both = function(pair, hn::Combine(pair, second, first));
    first = hn::LowerHalf(d, both);
    second = hn::UpperHalf(d, both);
    return;
  }
#endif
  first = function(d, first);
  second = function(d, second);
}

// `edge_price` is exp(edge). Both tails share one Gaussian, since
// forward * phi(z - bandwidth) = edge_price * phi(z).
template <class D, class V>
HWY_INLINE LineTerms<V> LineBelow(D d, PriceLine line, double edge_price, double bandwidth, V z,
                                  V log_forward) {
  const V shifted = hn::Sub(z, hn::Set(d, bandwidth));
  V share = z;
  V price = shifted;
  AtBoth(
      d, [](auto tag, auto u) HWY_ATTR { return ScaledNormalTail(tag, hn::Abs(u)); }, share, price);
  V gaussian = hn::Mul(hn::Mul(z, hn::Set(d, -0.5)), z);
  V forward = log_forward;
  AtBoth(d, [](auto tag, auto u) HWY_ATTR { return FastExp(tag, u); }, gaussian, forward);
  share = hn::Mul(share, gaussian);
  price = hn::Mul(price, hn::Mul(gaussian, hn::Set(d, edge_price)));
  share = hn::IfThenElse(hn::Gt(z, hn::Zero(d)), hn::Sub(hn::Set(d, 1), share), share);
  price = hn::IfThenElse(hn::Gt(shifted, hn::Zero(d)), hn::Sub(forward, price), price);
  return {hn::Mul(share, hn::Set(d, line.constant)), hn::Mul(price, hn::Set(d, line.slope)),
          gaussian};
}

// What the line `part` adds to the remainder at the points `x`, which lie in `span`.
HWY_INLINE NodeVector SumLine(const PanelSum& sum, const Part& part, NodeVector x, Interval span) {
  const NodeTag d;
  const PanelCentres& centres = sum.centres();
  const PriceLine line = part.line();
  const double reach = kGaussianReach * centres.bandwidth;
  const NodeVector log_forward = hn::Add(x, hn::Set(d, sum.log_growth()));
  NodeVector below[2];
  for (size_t side = 0; side < 2; ++side) {
    const Part& above = side == 0 ? part : part.next();
    const double edge = above.low - centres.drift;
    if (edge < span.low - reach) {
      below[side] = hn::Zero(d);
    } else if (edge > span.high + reach + centres.bandwidth * centres.bandwidth) {
      below[side] = LineAt(line, log_forward);
    } else {
      const auto z = hn::Mul(hn::Sub(hn::Set(d, edge), x), hn::Set(d, sum.sharpness()));
      const auto terms = LineBelow(d, line, above.low_price, centres.bandwidth, z, log_forward);
      below[side] = hn::Add(terms.constant, terms.linear);
    }
  }
  return hn::Mul(hn::Sub(below[1], below[0]), hn::Set(d, centres.discount));
}

}  // namespace kerneltd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // CORE_KERNELS_PANELS_PANEL_MATH_INL_H_
