// What the sums with derivatives share. Highway includes this once for each target.
#if defined(CORE_KERNELS_PANELS_PANEL_JETS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef CORE_KERNELS_PANELS_PANEL_JETS_INL_H_
#undef CORE_KERNELS_PANELS_PANEL_JETS_INL_H_
#else
#define CORE_KERNELS_PANELS_PANEL_JETS_INL_H_
#endif

#include "core/kernels/panels/panel_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace kerneltd::HWY_NAMESPACE {

// Derivatives weigh the tails more than values do, so these sums look further.
inline constexpr double kPointReach = 6.9;

HWY_INLINE double ReachOf(const PanelCentres& centres) {
  return centres.bandwidth * (centres.interpolating ? kFarthestReach : kPointReach);
}

HWY_INLINE double Total(NodeVector v) { return hn::GetLane(hn::SumOfLanes(kNodeTag, v)); }

// Kernels at one point, a node to a lane.
class Moments {
 public:
  HWY_INLINE Moments() : mass_(hn::Zero(kNodeTag)), first_(mass_), second_(mass_) {}

  // `term` is a weight in bandwidths, times a value, times exp(-z^2 / 2).
  HWY_INLINE void Add(NodeVector term, NodeVector z) {
    const NodeVector moment = hn::Mul(term, z);
    mass_ = hn::Add(mass_, term);
    first_ = hn::Add(first_, moment);
    second_ = hn::MulAdd(moment, z, second_);
  }

  HWY_INLINE Jet Sum(double sharpness) const {
    const double scale = kNormalPeak * sharpness;
    const NodeVector bend =
        hn::MulSub(hn::Sub(second_, mass_), hn::Set(kNodeTag, sharpness), first_);
    return {kNormalPeak * Total(mass_), scale * Total(first_), scale * Total(bend)};
  }

 private:
  NodeVector mass_;
  NodeVector first_;
  NodeVector second_;
};

// A Jet in each lane.
template <class V>
struct Jets {
  V value;
  V slope;
  V convexity;
};

// What `line` adds at points that are far inside it, or far outside.
template <class D, class Mask, class V>
HWY_INLINE Jets<V> FarJets(D d, PriceLine line, Mask is_inside, V log_forward) {
  if (hn::AllFalse(d, is_inside)) return {hn::Zero(d), hn::Zero(d), hn::Zero(d)};
  const V linear = hn::Mul(FastExp(d, log_forward), hn::Set(d, line.slope));
  return {hn::IfThenElseZero(is_inside, hn::Add(linear, hn::Set(d, line.constant))),
          hn::IfThenElseZero(is_inside, linear), hn::Zero(d)};
}

// What `line` would add at the points `x` if it held everywhere below `part`.
//
// J is continuous, so derivatives can go on the kernel or on J. Interpolating pieces put one on J,
// which keeps them accurate however small the bandwidth is.
template <class D, class V>
HWY_INLINE Jets<V> JetsBelow(D d, const PanelSum& sum, PriceLine line, const Part& part, V x) {
  const PanelCentres& centres = sum.centres();
  const double reach = ReachOf(centres);
  const V depth = hn::Sub(hn::Set(d, part.low), hn::Add(x, hn::Set(d, centres.drift)));
  const V log_forward = hn::Add(x, hn::Set(d, sum.log_growth()));
  const auto is_felt = hn::Gt(depth, hn::Set(d, -reach));
  const auto is_whole = hn::Gt(depth, hn::Set(d, reach + centres.bandwidth * centres.bandwidth));
  const auto is_near = hn::AndNot(is_whole, is_felt);
  if (hn::AllFalse(d, is_near)) return FarJets(d, line, is_whole, log_forward);

  const V sharpness = hn::Set(d, sum.sharpness());
  const V z = hn::Mul(depth, sharpness);
  const auto terms = LineBelow(d, line, part.low_price, centres.bandwidth, z, log_forward);
  const V density = hn::Mul(terms.gaussian, hn::Set(d, kNormalPeak * sum.sharpness()));
  const double edge_slope = line.slope * part.low_price;
  const double jump = centres.interpolating ? 0 : line.constant + edge_slope;
  const V bend =
      hn::NegMulAdd(z, hn::Set(d, jump * sum.sharpness()), hn::Set(d, jump - edge_slope));
  const Jets<V> near = {hn::Add(terms.constant, terms.linear),
                        hn::NegMulAdd(hn::Set(d, jump), density, terms.linear),
                        hn::Mul(bend, density)};
  if constexpr (hn::MaxLanes(D()) == 1) return near;
  const Jets<V> far = FarJets(d, line, is_whole, log_forward);
  return {hn::IfThenElse(is_near, near.value, far.value),
          hn::IfThenElse(is_near, near.slope, far.slope),
          hn::IfThenElseZero(is_near, near.convexity)};
}

// What the lines add at the points `x`, which lie in `span`, before the discount.
template <class D, class V>
HWY_INLINE Jets<V> SumLines(D d, const PanelSum& sum, V x, Interval span) {
  const PanelCentres& centres = sum.centres();
  const double reach = ReachOf(centres);
  Jets<V> total = {hn::Zero(d), hn::Zero(d), hn::Zero(d)};
  for (const Part* part = sum.PartAt(span.low + centres.drift - reach);
       part->low <= span.high + centres.drift + reach; ++part) {
    if (part->count > 0 || part->line().is_zero()) continue;
    Jets<V> jets = JetsBelow(d, sum, part->line(), part->next(), x);
    if (part->low > span.low + centres.drift - reach) {
      const Jets<V> below = JetsBelow(d, sum, part->line(), *part, x);
      jets = {hn::Sub(jets.value, below.value), hn::Sub(jets.slope, below.slope),
              hn::Sub(jets.convexity, below.convexity)};
    }
    total = {hn::Add(total.value, jets.value), hn::Add(total.slope, jets.slope),
             hn::Add(total.convexity, jets.convexity)};
  }
  return total;
}

}  // namespace kerneltd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // CORE_KERNELS_PANELS_PANEL_JETS_INL_H_
