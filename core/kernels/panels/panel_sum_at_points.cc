#include "core/kernels/panels/panel_sum.h"
#include "core/linalg/simd_targets.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/panels/panel_sum_at_points.cc"
#include "hwy/foreach_target.h"
#include "core/kernels/panels/panel_math-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace kerneltd::HWY_NAMESPACE {
namespace {

// What the panels of `part` add to the remainder at the points `x`, which lie in `span`.
HWY_INLINE NodeVector SumKernels(const PanelSum& sum, const Part& part, NodeVector x,
                                 Interval span) {
  const NodeTag d;
  const PanelCentres& centres = sum.centres();
  const PanelRule& rule = sum.rule();
  const PanelRun run = part.run();
  const double reach = kGaussianReach * centres.bandwidth;
  const double half_width = 0.5 * run.width * sum.sharpness();
  const NodeVector sharpness = hn::Set(d, sum.sharpness());
  NodeVector total = hn::Zero(d);
  const auto [begin, end] = run.Meeting(
      {span.low + centres.drift - reach, span.high + centres.drift + reach}, {0, run.count});
  for (int panel = begin; panel < end; ++panel) {
    const auto gap = hn::Mul(hn::Sub(hn::Set(d, run.Middle(panel) - centres.drift), x), sharpness);
    const double* values = part.values + panel * kPanelNodes;
    for (int node = 0; node < kPanelNodes; ++node) {
      const auto z = hn::MulAdd(hn::Set(d, rule.nodes[node]), hn::Set(d, half_width), gap);
      total = hn::MulAdd(Gaussian(d, z), hn::Set(d, rule.weights[node] * values[node]), total);
    }
  }
  return hn::Mul(total, hn::Set(d, kNormalPeak * half_width * centres.discount));
}

}  // namespace

void SumPanelsAtPoints(const PanelSum& sum, std::span<const double> points, PriceLine line,
                       double* values) {
  const PanelCentres& centres = sum.centres();
  const double reach = kGaussianReach * centres.bandwidth;
  for (size_t first = 0; first < points.size(); first += kLanes) {
    const Interval span = {points[first], points[first + kLanes - 1]};
    const NodeVector x = hn::LoadU(kNodeTag, &points[first]);
    NodeVector total = LineAt(line, x);
    for (const Part* part = sum.PartAt(span.low + centres.drift - reach);
         part->low < span.high + centres.drift + reach; ++part) {
      if (part->count > 0) {
        total = hn::Add(total, SumKernels(sum, *part, x, span));
      } else if (!part->line().is_zero()) {
        total = hn::Add(total, SumLine(sum, *part, x, span));
      }
    }
    hn::StoreU(total, kNodeTag, values + first);
  }
}

}  // namespace kerneltd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kerneltd {

HWY_EXPORT(SumPanelsAtPoints);

void PanelSum::AtPoints(std::span<const double> points, PriceLine line,
                        std::span<double> values) const {
  if (!centres_.interpolating) {
    return HWY_DYNAMIC_DISPATCH(SumPanelsAtPoints)(*this, points, line, values.data());
  }
  for (size_t index = 0; index < points.size(); ++index) {
    values[index] = At(points[index]).value + line.At(points[index]);
  }
}

}  // namespace kerneltd
#endif
