#ifndef CORE_KERNELS_PANELS_PANEL_RULE_H_
#define CORE_KERNELS_PANELS_PANEL_RULE_H_

#include <algorithm>
#include <array>
#include <cmath>

#include "core/kernels/panels/panel_centres.h"
#include "core/support/interval.h"

namespace kerneltd {

using PanelValues = std::array<double, kPanelNodes>;

// Gauss-Legendre quadrature and interpolation on [-1, 1].
struct PanelRule {
  // Ascending.
  alignas(64) PanelValues nodes;
  alignas(64) PanelValues weights;
  // For each node, what a value of 1 there adds to the interpolant's Legendre coefficients.
  alignas(64) std::array<PanelValues, kPanelNodes> legendre;

  static const PanelRule& Get() {
    static const PanelRule kRule = Make();
    return kRule;
  }

  // The Legendre coefficients of the polynomial through kPanelNodes `values`.
  PanelValues Coefficients(const double* values) const {
    PanelValues coefficients{};
    for (int node = 0; node < kPanelNodes; ++node) {
      for (int degree = 0; degree < kPanelNodes; ++degree) {
        coefficients[degree] += values[node] * legendre[node][degree];
      }
    }
    return coefficients;
  }

 private:
  static PanelRule Make();
};

// Widths this close are equal but for rounding.
inline bool AreAlike(double a, double b) { return std::abs(a - b) <= 1e-12 * b; }

struct PanelRange {
  int begin;
  int end;
};

// Equal panels, side by side.
struct PanelRun {
  double low = 0;
  double width = 1;
  int count = 0;
  double density = 1 / width;

  static PanelRun Over(Interval span, int count) {
    return {span.low, span.width() / count, count, count / span.width()};
  }

  int node_count() const { return count * kPanelNodes; }
  double Middle(int panel) const { return low + (panel + 0.5) * width; }
  double Node(int index) const {
    return Middle(index / kPanelNodes) + 0.5 * width * PanelRule::Get().nodes[index % kPanelNodes];
  }
  // The panels that meet `span`, if the run is continued over `limits`.
  PanelRange Meeting(Interval span, PanelRange limits) const {
    const double most = limits.end - limits.begin;
    const auto clamp = [&](double y, int extra) {
      const double panel = (y - low) * density + (extra - limits.begin);
      return limits.begin + static_cast<int>(std::min(std::max(panel, 0.0), most));
    };
    return {clamp(span.low, 0), clamp(span.high, 1)};
  }
};

}  // namespace kerneltd

#endif  // CORE_KERNELS_PANELS_PANEL_RULE_H_
