#include "core/kernels/panels/panel_rule.h"

#include <boost/math/quadrature/gauss.hpp>
#include <boost/math/special_functions/legendre.hpp>

namespace kerneltd {

PanelRule PanelRule::Make() {
  // Boost lists only the positive half.
  using Gauss = boost::math::quadrature::gauss<double, kPanelNodes>;
  constexpr int kHalf = kPanelNodes / 2;
  PanelRule rule;
  for (int i = 0; i < kHalf; ++i) {
    rule.nodes[kHalf + i] = Gauss::abscissa()[i];
    rule.nodes[kHalf - 1 - i] = -Gauss::abscissa()[i];
    rule.weights[kHalf + i] = rule.weights[kHalf - 1 - i] = Gauss::weights()[i];
  }
  for (int node = 0; node < kPanelNodes; ++node) {
    for (int degree = 0; degree < kPanelNodes; ++degree) {
      rule.legendre[node][degree] =
          (degree + 0.5) * rule.weights[node] * boost::math::legendre_p(degree, rule.nodes[node]);
    }
  }
  return rule;
}

}  // namespace kerneltd
