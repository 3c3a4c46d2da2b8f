#ifndef CORE_OPTIONS_ENGINES_BERMUDAN_PANEL_LAYOUT_H_
#define CORE_OPTIONS_ENGINES_BERMUDAN_PANEL_LAYOUT_H_

#include <vector>

#include "absl/status/status.h"
#include "core/kernels/panels/panel_centres.h"
#include "core/kernels/panels/panel_outline.h"
#include "core/kernels/panels/panel_sum.h"

namespace kerneltd {

// An option's value at an event, once any dividend has been paid.
struct EventValue {
  // The value wherever `outline` is curved.
  const PanelSum& after;
  // Of the value less `trend`.
  Outline& outline;
  PriceLine trend;
  // Whether the first and last zones are the payoff, rather than where `after` fades into a line.
  bool exercised_below = false;
  bool exercised_above = false;
  // As in Event.
  double dividend = 0;
  bool may_ruin = false;
  // Equal panels that no sum at these log prices reaches may be left at zero.
  Interval wanted;
};

// Past this many equal panels, a value with so many separate `curves` is fitted instead.
double MostEqualPanels(double curves);

// Writes the value just before the dividend as the pieces, trend and weights of an expansion whose
// bandwidth is already set. Panels are equal, and only good for quadrature, unless a bandwidth is
// so small that that would take too many; then they interpolate, and are small only at kinks.
absl::Status LayPanels(EventValue& value, PanelCoupling& coupling, PanelCentres& centres,
                       std::vector<double>& weights);

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_BERMUDAN_PANEL_LAYOUT_H_
