#ifndef CORE_KERNELS_PANEL_RULE_H_
#define CORE_KERNELS_PANEL_RULE_H_

#include <array>
#include <cstddef>

#include "core/kernels/panel_centres.h"

namespace kerneltd {

using PanelValues = std::array<double, kPanelNodes>;

// Gauss-Legendre quadrature and interpolation on [-1, 1].
struct PanelRule {
  // Ascending.
  alignas(64) PanelValues nodes;
  alignas(64) PanelValues weights;
  // For each node, what a value of 1 there adds to the interpolant's Legendre coefficients.
  alignas(64) std::array<PanelValues, kPanelNodes> legendre;

  static const PanelRule& Get();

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
};

// Equal panels, side by side.
struct PanelRun {
  double low = 0;
  double width = 0;
  size_t count = 0;

  size_t node_count() const { return count * kPanelNodes; }
  double Middle(size_t panel) const { return low + (static_cast<double>(panel) + 0.5) * width; }
  double Node(size_t index) const {
    return Middle(index / kPanelNodes) + 0.5 * width * PanelRule::Get().nodes[index % kPanelNodes];
  }
};

}  // namespace kerneltd

#endif  // CORE_KERNELS_PANEL_RULE_H_
