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

// Whether the panels of `piece` leave `line` at once, at their low edge or their high one.
HWY_INLINE bool HasKink(const PanelSum& sum, PriceLine line, size_t piece, bool at_low_edge) {
  constexpr double kBeyondAnyTail = 1000 * kNegligible;
  const PanelRun& run = sum.Run(piece);
  const double step = (at_low_edge ? 0.5 : -0.5) * run.width * (1 + sum.rule().nodes[0]);
  const double linear = line.slope * sum.LowPrice(at_low_edge ? piece : piece + 1);
  const double value = sum.Values(piece)[at_low_edge ? 0 : run.node_count() - 1];
  return std::abs(value - line.constant - linear * (1 + step)) >
         std::abs(linear) * step * step + kBeyondAnyTail * sum.scale();
}

// How far into the line piece `piece` its neighbour is felt after smoothing. A departure d from
// the line is felt as far as d * exp(-z^2 / 2) is not negligible, so tails spread with the root
// of time, as they should. The result is negative if the neighbour itself starts with the line.
HWY_INLINE double Intrusion(const PanelSum& sum, size_t piece, size_t neighbour) {
  const NodeTag d;
  const double bandwidth = sum.centres().bandwidth;
  const double reach = kGaussianReach * bandwidth;
  const PanelRun& run = sum.Run(neighbour);
  // The nodes of a panel much wider than the kernel are too far apart to place the tail's end.
  if (run.count == 0 || sum.centres().interpolating) return reach;

  const PriceLine line = sum.centres().pieces[piece].line;
  const bool upward = neighbour > piece;
  if (HasKink(sum, line, neighbour, upward)) return reach;
  const NodeVector per_negligible = hn::Set(d, 1 / (kNegligible * sum.scale()));
  const NodeVector spread = hn::Set(d, 2 * std::numbers::ln2 * bandwidth * bandwidth);
  double intrusion = -kInfinity;
  double depth = 0;
  for (int step = 0; step < run.count && reach - depth > intrusion; ++step) {
    const int panel = upward ? step : run.count - 1 - step;
    NodeVector farthest = hn::Set(d, intrusion);
    for (int i = 0; i < kPanelNodes; i += kLanes) {
      const auto offset = hn::Mul(hn::Load(d, &sum.rule().nodes[i]), hn::Set(d, 0.5 * run.width));
      auto departure = hn::Sub(hn::LoadU(d, sum.Values(neighbour) + panel * kPanelNodes + i),
                               hn::Set(d, line.constant));
      if (line.slope != 0) {
        const auto price = FastExp(d, hn::Add(offset, hn::Set(d, run.Middle(panel))));
        departure = hn::NegMulAdd(price, hn::Set(d, line.slope), departure);
      }
      const auto bits = RoughLog2(hn::Mul(hn::Abs(departure), per_negligible));
      const auto node_depth =
          hn::MulAdd(offset, hn::Set(d, upward ? 1 : -1), hn::Set(d, depth + 0.5 * run.width));
      const auto felt = hn::Sub(hn::Sqrt(hn::Mul(hn::Abs(bits), spread)), node_depth);
      farthest = hn::IfThenElse(hn::Gt(bits, hn::Zero(d)), hn::Max(farthest, felt), farthest);
    }
    intrusion = hn::GetLane(hn::MaxOfLanes(d, farthest));
    depth += run.width;
  }
  return std::min(std::max(intrusion, reach - depth), reach);
}

}  // namespace

void OutlinePanels(const PanelSum& sum, Outline& outline) {
  const PanelCentres& centres = sum.centres();
  const std::span<const Piece> pieces = centres.pieces;
  double covered = -kInfinity;
  for (size_t index = 0; index < pieces.size(); ++index) {
    const Piece& piece = pieces[index];
    if (piece.panels > 0) continue;
    double low = -kInfinity;
    if (index > 0) {
      low = piece.low + Intrusion(sum, index, index - 1) - centres.drift;
      low = std::clamp(low, covered, kMaxLogPrice);
    }
    double high = kInfinity;
    if (index + 1 < pieces.size()) {
      // A line in the price weighs the high tail more, by half a variance.
      high = pieces[index + 1].low - Intrusion(sum, index, index + 1) - centres.drift -
             0.5 * centres.bandwidth * centres.bandwidth;
      high = std::clamp(high, -kMaxLogPrice, kMaxLogPrice);
    }
    if (low >= high) continue;
    if (low > covered) outline.emplace_back(covered, low, true, PriceLine{});
    outline.emplace_back(low, high, false, sum.Smooth(piece.line));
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
