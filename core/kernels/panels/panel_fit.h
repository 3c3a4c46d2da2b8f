#ifndef CORE_KERNELS_PANELS_PANEL_FIT_H_
#define CORE_KERNELS_PANELS_PANEL_FIT_H_

#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "core/kernels/panels/panel_rule.h"
#include "core/support/interval.h"

namespace kerneltd {

// Past this many equal panels, fitting them one by one takes less time and memory.
inline constexpr int kMaxEqualPanels = 160;

// A function's values at the nodes of some runs, in order.
struct PanelSamples {
  std::vector<PanelRun> runs;
  std::vector<double> values;
};

// Appends single panels that tile `span` and interpolate `function` to about 1e-11 of `scale`,
// halving them around its kinks. `smoothness` is a bandwidth that it is known to have been smoothed
// with, or zero. RESOURCE_EXHAUSTED if the function is too rough.
absl::Status FitPanels(absl::FunctionRef<double(double)> function, Interval span, double smoothness,
                       double scale, PanelSamples& samples);

}  // namespace kerneltd

#endif  // CORE_KERNELS_PANELS_PANEL_FIT_H_
