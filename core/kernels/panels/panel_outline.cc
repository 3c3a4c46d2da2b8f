#include "core/kernels/panels/panel_outline.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/linalg/simd_targets.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/panels/panel_outline.cc"
#include "hwy/foreach_target.h"
#include "core/kernels/panels/panel_math-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace kerneltd::HWY_NAMESPACE {
namespace {

// A departure from a line that is dropped. Each path meets it at most once, so it does not add up
// over the steps. It is well above the quadrature's error, which would otherwise look like a curve.
constexpr double kNegligible = 1e-9;

// An upper bound on log2(x), by at most 1: the exponent's bits, read as the low bits of 2^52.
HWY_INLINE NodeVector RoughLog2(NodeVector x) {
  const hn::RebindToUnsigned<NodeTag> bits;
  const auto exponent = hn::BitCast(kNodeTag, hn::ShiftRight<52>(hn::BitCast(bits, x)));
  return hn::Sub(hn::Or(exponent, hn::Set(kNodeTag, 0x1p52)), hn::Set(kNodeTag, 0x1p52 + 1022));
}

// An upper bound on scale * sqrt(x), by about a tenth from 1 to 30: the lower of two tangents.
HWY_INLINE NodeVector RoughRoot(NodeVector x, double scale) {
  const auto tangent = [&](double root) HWY_ATTR {
    return hn::MulAdd(x, hn::Set(kNodeTag, scale * (0.5 / root)),
                      hn::Set(kNodeTag, scale * (0.5 * root)));
  };
  return hn::Min(tangent(1.4), tangent(3.5));
}

// Whether the panels of `part` leave `line` at once, at their low edge or their high one.
HWY_INLINE bool HasKink(const PanelSum& sum, PriceLine line, const Part& part, bool at_low_edge) {
  constexpr double kBeyondAnyTail = 1000 * kNegligible;
  const PanelRun run = part.run();
  const double step = (at_low_edge ? 0.5 : -0.5) * run.width * (1 + sum.rule().nodes[0]);
  const double linear = line.slope * (at_low_edge ? part : part.next()).low_price;
  const double value = part.values[at_low_edge ? 0 : run.node_count() - 1];
  return std::abs(value - line.constant - linear * (1 + step)) >
         std::abs(linear) * step * step + kBeyondAnyTail * sum.scale();
}

// How far into `line` its `neighbour`, above or below, is felt after smoothing. A departure d from
// the line is felt as far as d * exp(-z^2 / 2) is not negligible, so tails spread with the root
// of time, as they should. The result is negative if the neighbour itself starts with the line.
template <bool kAbove>
HWY_INLINE double Intrusion(const PanelSum& sum, PriceLine line, const Part& neighbour) {
  const NodeTag d;
  const double bandwidth = sum.centres().bandwidth;
  const double reach = kGaussianReach * bandwidth;
  const PanelRun run = neighbour.run();
  // The nodes of a panel much wider than the kernel are too far apart to place the tail's end.
  if (run.count == 0 || sum.centres().interpolating) return reach;

  if (HasKink(sum, line, neighbour, kAbove)) return reach;
  const NodeVector per_negligible = hn::Set(d, 1 / (kNegligible * sum.scale()));
  const double spread = std::sqrt(2 * std::numbers::ln2) * bandwidth;
  NodeVector farthest = hn::Set(d, -kInfinity);
  double depth = 0;
  for (int step = 0;
       step < run.count && hn::AllTrue(d, hn::Lt(farthest, hn::Set(d, reach - depth))); ++step) {
    const int panel = kAbove ? step : run.count - 1 - step;
    for (int i = 0; i < kPanelNodes; i += kLanes) {
      const auto offset = hn::Mul(hn::Load(d, &sum.rule().nodes[i]), hn::Set(d, 0.5 * run.width));
      auto departure = hn::Sub(hn::LoadU(d, neighbour.values + panel * kPanelNodes + i),
                               hn::Set(d, line.constant));
      if (line.slope != 0) {
        const auto price = FastExp(d, hn::Add(offset, hn::Set(d, run.Middle(panel))));
        departure = hn::NegMulAdd(price, hn::Set(d, line.slope), departure);
      }
      const auto bits = RoughLog2(hn::Mul(hn::Abs(departure), per_negligible));
      const auto node_depth =
          hn::MulAdd(offset, hn::Set(d, kAbove ? 1 : -1), hn::Set(d, depth + 0.5 * run.width));
      const auto felt = hn::Sub(RoughRoot(bits, spread), node_depth);
      farthest = hn::IfThenElse(hn::Gt(bits, hn::Zero(d)), hn::Max(farthest, felt), farthest);
    }
    depth += run.width;
  }
  return std::min(std::max(hn::GetLane(hn::MaxOfLanes(d, farthest)), reach - depth), reach);
}

}  // namespace

void OutlinePanels(const PanelSum& sum, Outline& outline) {
  const PanelCentres& centres = sum.centres();
  const std::span<const Part> parts = sum.parts();
  double covered = -kInfinity;
  for (const Part& part : parts) {
    if (part.count > 0) continue;
    double low = -kInfinity;
    if (&part != &parts.front()) {
      low = part.low + Intrusion<false>(sum, part.line(), part.previous()) - centres.drift;
      low = std::clamp(low, covered, kMaxLogPrice);
    }
    double high = kInfinity;
    if (&part != &parts.back()) {
      // A line in the price weighs the high tail more, by half a variance.
      high = part.next().low - Intrusion<true>(sum, part.line(), part.next()) - centres.drift -
             0.5 * centres.bandwidth * centres.bandwidth;
      high = std::clamp(high, -kMaxLogPrice, kMaxLogPrice);
    }
    if (low >= high) continue;
    if (low > covered) outline.emplace_back(covered, low, true, PriceLine{});
    outline.emplace_back(low, high, false, sum.Smooth(part.line()));
    covered = high;
  }
}

}  // namespace kerneltd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kerneltd {

HWY_EXPORT(OutlinePanels);

void FindOutline(const PanelSum& sum, Outline& outline) {
  outline.clear();
  HWY_DYNAMIC_DISPATCH(OutlinePanels)(sum, outline);
}

}  // namespace kerneltd
#endif
