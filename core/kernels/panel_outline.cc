#include "core/kernels/panel_outline.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>

namespace kerneltd {
namespace {

// A departure from a line that is dropped. Each path meets it at most once, so it does not add up
// over the steps. It is well above the quadrature's error, which would otherwise look like a curve.
constexpr double kNegligible = 2e-10;
// Tails are smooth, so looking at every third node is enough.
constexpr size_t kNodeStride = 3;

// An upper bound on log(x), within 0.07, at a fraction of its cost.
double RoughLog(double x) {
  const auto bits = static_cast<double>(std::bit_cast<int64_t>(x) - std::bit_cast<int64_t>(1.0));
  return (bits * 0x1p-52 + 0.0861) * std::numbers::ln2;
}

// How far into the line piece `piece` its neighbour is felt after smoothing. A departure d from
// the line is felt as far as d * exp(-z^2 / 2) is not negligible, so tails spread with the root
// of time, as they should. The result is negative if the neighbour itself starts with the line.
double Intrusion(const PanelSum& sum, size_t piece, size_t neighbour) {
  const double bandwidth = sum.centres().bandwidth;
  const double reach = kGaussianReach * bandwidth;
  if (sum.centres().pieces[neighbour].panels == 0) return reach;

  const PriceLine line = sum.centres().pieces[piece].line;
  const PanelRun run = sum.Run(neighbour);
  const bool upward = neighbour > piece;
  const double edge = upward ? run.low : sum.High(neighbour);
  const double per_negligible = 1 / (kNegligible * sum.scale());
  double intrusion = -kInfinity;
  // Each node answers for the stretch since the one before.
  double depth = 0;
  for (size_t step = kNodeStride - 1; step < run.node_count(); step += kNodeStride) {
    const size_t node = upward ? step : run.node_count() - 1 - step;
    const double y = run.Node(node);
    const double departure = std::abs(sum.Values(neighbour)[node] - line.At(y)) * per_negligible;
    if (departure > 1) {
      intrusion = std::max(intrusion, bandwidth * std::sqrt(2 * RoughLog(departure)) - depth);
    }
    depth = std::abs(y - edge);
    if (reach - depth <= intrusion) break;
  }
  return std::min(std::max(intrusion, reach - depth), reach);
}

}  // namespace

Outline OutlineOf(const PanelSum& sum) {
  const PanelCentres& centres = sum.centres();
  const size_t last = centres.pieces.size() - 1;
  Outline outline;
  double covered = -kInfinity;
  for (size_t index = 0; index <= last; ++index) {
    const Piece& piece = centres.pieces[index];
    if (piece.panels > 0) continue;
    double low = -kInfinity;
    if (index > 0) {
      low = piece.low + Intrusion(sum, index, index - 1) - centres.drift;
      low = std::clamp(low, covered, kMaxLogPrice);
    }
    double high = kInfinity;
    if (index < last) {
      // A line in the price weighs the high tail more, by half a variance.
      high = sum.High(index) - Intrusion(sum, index, index + 1) - centres.drift -
             0.5 * centres.bandwidth * centres.bandwidth;
      high = std::clamp(high, -kMaxLogPrice, kMaxLogPrice);
    }
    if (low >= high) continue;
    if (low > covered) outline.push_back({covered, low, true});
    outline.push_back({low, high, false, sum.Smooth(piece.line)});
    covered = high;
  }
  return outline;
}

}  // namespace kerneltd
