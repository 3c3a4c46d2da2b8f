#include "core/kernels/panels/panel_fit.h"

#include <algorithm>
#include <cmath>

namespace kerneltd {
namespace {

// On the last coefficients and at the ends; the error inside is several times smaller.
constexpr double kTolerance = 5e-11;
// What is still not fitted on a narrower panel is a jump left by an earlier truncation.
constexpr double kNarrowestPanel = 1e-9;
// A function smoothed by a Gaussian is a polynomial, to rounding, over this many bandwidths.
constexpr double kSmoothBandwidths = 2;
// Ten times what a kink at each of the most exercise times needs.
constexpr size_t kMaxPanels = 300'000;

struct Stretch {
  Interval span;
  double low_value;
  double high_value;
};

// The ends are compared too, since a kink can hide between an end and the nearest node.
double Misfit(const PanelValues& values, const Stretch& stretch) {
  const PanelValues series = PanelRule::Get().Coefficients(values.data());
  double even = 0;
  double odd = 0;
  for (int degree = 0; degree < kPanelNodes; degree += 2) {
    even += series[degree];
    odd += series[degree + 1];
  }
  return std::max({std::abs(series[kPanelNodes - 2]), std::abs(series[kPanelNodes - 1]),
                   std::abs(even - odd - stretch.low_value),
                   std::abs(even + odd - stretch.high_value)});
}

}  // namespace

absl::Status FitPanels(absl::FunctionRef<double(double)> function, Interval span, double smoothness,
                       double scale, PanelSamples& samples) {
  const double safe_width = std::max(kSmoothBandwidths * smoothness, kNarrowestPanel);
  // The lowest is last.
  std::vector<Stretch> pending = {{span, function(span.low), function(span.high)}};
  while (!pending.empty()) {
    if (samples.runs.size() == kMaxPanels) {
      return absl::ResourceExhaustedError("the option's value has too many kinks to represent");
    }
    const Stretch stretch = pending.back();
    pending.pop_back();
    const PanelRun panel = {stretch.span.low, stretch.span.width(), 1};
    PanelValues values;
    for (int node = 0; node < kPanelNodes; ++node) values[node] = function(panel.Node(node));
    if (panel.width > safe_width && Misfit(values, stretch) > kTolerance * scale) {
      const double middle = panel.Middle(0);
      const double middle_value = function(middle);
      pending.push_back({{middle, stretch.span.high}, middle_value, stretch.high_value});
      pending.push_back({{stretch.span.low, middle}, stretch.low_value, middle_value});
    } else {
      samples.runs.push_back(panel);
      samples.values.insert(samples.values.end(), values.begin(), values.end());
    }
  }
  return absl::OkStatus();
}

}  // namespace kerneltd
