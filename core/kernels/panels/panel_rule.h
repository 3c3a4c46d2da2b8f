#ifndef CORE_KERNELS_PANELS_PANEL_RULE_H_
#define CORE_KERNELS_PANELS_PANEL_RULE_H_

#include <array>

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
};

}  // namespace kerneltd

#endif  // CORE_KERNELS_PANELS_PANEL_RULE_H_
