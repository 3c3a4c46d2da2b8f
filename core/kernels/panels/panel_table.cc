#include "core/kernels/panels/panel_table.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace kerneltd {
namespace {

// Enough for the tolerances below beside the sharpest feature that the bandwidth allows.
constexpr double kCellsPerBandwidth = 10;
// Narrower cells would lose the second derivative to rounding.
constexpr double kNarrowestCell = 2e-4;
// No feature can hide between samples this many bandwidths apart, or kNarrowestCell.
constexpr double kWidestSpacingBandwidths = 2;
// Enough for a line in the price, which is an exponential here.
constexpr double kWidestSpacing = 0.02;
// A cell can cost a sum, so it must serve several points.
constexpr double kPointsPerCell = 2;
// Sums at this few points cost less than a microsecond or two in all.
constexpr size_t kFewestPoints = 32;

// Judges two halves by the misfit, at their common end, of one quintic across both. Its value shows
// the even part of the error, which is 64 times a half's, and its slope times a half's width the
// odd part, which is 18 times. The second derivative's is 16 times. A third is held in reserve.
bool HalvesAgree(const Jet& interpolated, const Jet& exact, double x, double half_width) {
  const double value_error = std::abs(interpolated.value - exact.value) / 64 +
                             std::abs(interpolated.slope - exact.slope) * half_width / 18;
  const double convexity_error = std::abs(interpolated.convexity - exact.convexity) / 16;
  constexpr double kUsable = 2.0 / 3;
  return value_error <= kUsable * 1e-10 &&
         convexity_error <= kUsable * 1e-6 * (std::exp(2 * x) + std::abs(exact.convexity));
}

}  // namespace

PanelTable::PanelTable(Sum sum, double bandwidth, Interval span, size_t points) : low_(span.low) {
  if (points < kFewestPoints) return;
  const double spacing =
      std::clamp(kWidestSpacingBandwidths * bandwidth, kNarrowestCell, kWidestSpacing);
  const double affordable = span.width() * kPointsPerCell / static_cast<double>(points);
  if (affordable > spacing) return;
  const double finest =
      std::min(std::max(bandwidth / kCellsPerBandwidth, kNarrowestCell), spacing / 2);
  const double width = std::max(affordable, finest);
  const size_t stride =
      2 * std::bit_floor(std::max<size_t>(1, static_cast<size_t>(spacing / width)));
  density_ = 1 / width;
  cells_.resize((static_cast<size_t>(span.width() * density_) / stride + 1) * stride);
  Sample low = SampleAt(sum, 0);
  for (size_t first = 0; first < cells_.size(); first += stride) {
    const Sample high = SampleAt(sum, first + stride);
    Tabulate(sum, first, stride, low, high);
    low = high;
  }
}

void PanelTable::Refill(Sum sum) {
  Sample low = {-kInfinity};
  for (size_t first = 0, end = 0; first < cells_.size(); first = end) {
    const Quintic& old = cells_[first];
    while (end < cells_.size() && cells_[end].low == old.low &&
           cells_[end].density == old.density) {
      ++end;
    }
    if (old.density == 0) continue;
    if (low.x != old.low) low = SampleAt(sum, first);
    const Sample high = SampleAt(sum, end);
    std::fill_n(&cells_[first], end - first, Quintic::Join(low, high));
    low = high;
  }
}

PanelTable::Sample PanelTable::SampleAt(Sum sum, size_t cell) const {
  const double x = low_ + static_cast<double>(cell) / density_;
  return {x, sum(x)};
}

void PanelTable::Tabulate(Sum sum, size_t first, size_t count, const Sample& low,
                          const Sample& high) {
  const size_t half = count / 2;
  if (half == 0) return;
  const Sample middle = SampleAt(sum, first + half);
  if (HalvesAgree(Quintic::Join(low, high).At(middle.x), middle.jet, middle.x, middle.x - low.x)) {
    std::fill_n(&cells_[first], half, Quintic::Join(low, middle));
    std::fill_n(&cells_[first + half], half, Quintic::Join(middle, high));
  } else {
    Tabulate(sum, first, half, low, middle);
    Tabulate(sum, first + half, half, middle, high);
  }
}

PanelTable::Quintic PanelTable::Quintic::Join(const Sample& low, const Sample& high) {
  const double width = high.x - low.x;
  const double first = low.jet.slope * width;
  const double second = (low.jet.convexity + low.jet.slope) * width * width;
  const double value_gap = high.jet.value - low.jet.value - first - 0.5 * second;
  const double first_gap = high.jet.slope * width - first - second;
  const double second_gap = (high.jet.convexity + high.jet.slope) * width * width - second;
  return {low.x,
          1 / width,
          {low.jet.value, first, 0.5 * second, 10 * value_gap - 4 * first_gap + 0.5 * second_gap,
           -15 * value_gap + 7 * first_gap - second_gap,
           6 * value_gap - 3 * first_gap + 0.5 * second_gap}};
}

}  // namespace kerneltd
