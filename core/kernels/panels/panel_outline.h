#ifndef CORE_KERNELS_PANELS_PANEL_OUTLINE_H_
#define CORE_KERNELS_PANELS_PANEL_OUTLINE_H_

#include <cmath>
#include <vector>

#include "core/kernels/panels/panel_centres.h"
#include "core/kernels/panels/panel_sum.h"

namespace kerneltd {

// Lines that differ by less are equal but for rounding, as at a rate or yield of exactly zero.
inline constexpr double kLineRounding = 2e-12;

inline PriceLine WithoutRounding(PriceLine line) {
  const auto snap = [](double value) { return std::abs(value) < kLineRounding ? 0 : value; };
  return {snap(line.constant), snap(line.slope)};
}

// A stretch of log prices on which a function is either `line` or curved.
struct Zone {
  Zone(double low, double high, bool curved, PriceLine line)
      : low(low), high(high), curved(curved), line(line) {}

  double low;
  double high;
  bool curved;
  PriceLine line;
};

// Ascending zones that tile the axis. The first and last are lines, and no two curved ones touch.
using Outline = std::vector<Zone>;

// Sets `outline` to where the remainder of `sum` is a line, to about 1e-9 of its scale. Only the
// rest needs nodes.
void FindOutline(const PanelSum& sum, Outline& outline);

}  // namespace kerneltd

#endif  // CORE_KERNELS_PANELS_PANEL_OUTLINE_H_
