#include "core/kernels/panel_table.h"

#include <algorithm>
#include <cmath>

namespace kerneltd {
namespace {

// Enough for the tolerances below beside the sharpest feature that the bandwidth allows.
constexpr double kCellsPerBandwidth = 10;
// Enough for a line in the price, which is an exponential here.
constexpr double kWidestCell = 0.02;
// Narrower cells would lose the second derivative to rounding.
constexpr double kNarrowestCell = 2e-4;
// A cell costs two sums, so it must serve several points.
constexpr double kPointsPerCell = 6;
// Sums at this few points cost less than a microsecond or two in all.
constexpr size_t kFewestPoints = 48;

// Both errors peak in the middle of a cell, and they bound the slope's.
bool Agree(const Jet& interpolated, const Jet& exact, double x) {
  const double gamma_tolerance = 1e-6 * (std::exp(2 * x) + std::abs(exact.convexity));
  return std::abs(interpolated.value - exact.value) <= 1e-10 &&
         std::abs(interpolated.convexity - exact.convexity) <= gamma_tolerance;
}

}  // namespace

PanelTable::PanelTable(const PanelSum& sum, Interval span, size_t points)
    : sum_(sum), low_(span.low) {
  if (points < kFewestPoints) return;
  const double width = std::max(
      std::clamp(sum.centres().bandwidth / kCellsPerBandwidth, kNarrowestCell, kWidestCell),
      span.width() * kPointsPerCell / static_cast<double>(points));
  density_ = 1 / width;
  cells_.resize(static_cast<size_t>(span.width() * density_) + 1);
  Jet low = sum.At(low_);
  for (size_t index = 0; index < cells_.size(); ++index) {
    const double middle = low_ + (static_cast<double>(index) + 0.5) * width;
    const Jet high = sum.At(low_ + static_cast<double>(index + 1) * width);
    Cell& cell = cells_[index] = Join(low, high);
    cell.is_accurate = Agree(Interpolate(cell, 0.5), sum.At(middle), middle);
    low = high;
  }
}

// The Hermite quintic that has both ends' values and first two derivatives.
PanelTable::Cell PanelTable::Join(const Jet& low, const Jet& high) const {
  const double width = 1 / density_;
  const double first = low.slope * width;
  const double second = (low.convexity + low.slope) * width * width;
  const double value_gap = high.value - low.value - first - 0.5 * second;
  const double first_gap = high.slope * width - first - second;
  const double second_gap = (high.convexity + high.slope) * width * width - second;
  return {{low.value, first, 0.5 * second, 10 * value_gap - 4 * first_gap + 0.5 * second_gap,
           -15 * value_gap + 7 * first_gap - second_gap,
           6 * value_gap - 3 * first_gap + 0.5 * second_gap}};
}

}  // namespace kerneltd
