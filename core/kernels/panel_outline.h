#ifndef CORE_KERNELS_PANEL_OUTLINE_H_
#define CORE_KERNELS_PANEL_OUTLINE_H_

#include "absl/container/inlined_vector.h"
#include "core/kernels/panel_centres.h"
#include "core/kernels/panel_sum.h"

namespace kerneltd {

// A stretch of log prices on which a function is either `line` or curved.
struct Zone {
  double low = 0;
  double high = 0;
  bool curved = false;
  PriceLine line;
};

// Ascending zones that tile the axis. The first and last are lines, and no two curved ones touch.
using Outline = absl::InlinedVector<Zone, 8>;

// Where the remainder of `sum` is a line, to about 3e-10 of its scale. Only the rest needs nodes.
Outline OutlineOf(const PanelSum& sum);

}  // namespace kerneltd

#endif  // CORE_KERNELS_PANEL_OUTLINE_H_
