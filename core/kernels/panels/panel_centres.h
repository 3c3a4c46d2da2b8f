#ifndef CORE_KERNELS_PANELS_PANEL_CENTRES_H_
#define CORE_KERNELS_PANELS_PANEL_CENTRES_H_

#include <cmath>
#include <cstdint>

#include "absl/container/inlined_vector.h"

namespace kerneltd {

// Gauss-Legendre nodes in each panel.
inline constexpr int kPanelNodes = 16;

// constant + slope * exp(x): a straight line in the price, of which x is the logarithm.
struct PriceLine {
  double constant = 0;
  double slope = 0;

  bool is_zero() const { return constant == 0 && slope == 0; }
  double At(double x) const { return slope == 0 ? constant : constant + slope * std::exp(x); }
  PriceLine operator+(PriceLine other) const {
    return {constant + other.constant, slope + other.slope};
  }
  PriceLine operator-(PriceLine other) const {
    return {constant - other.constant, slope - other.slope};
  }
};

// A stretch of the axis, from `low` to the next piece's `low`.
struct Piece {
  double low = 0;
  // This many equal panels tile the piece. With none, the function is `line` there.
  uint32_t panels = 0;
  PriceLine line;
};

// Gaussian kernels at quadrature nodes, in one dimension. They sum to
//
//   discount * E[J(x + drift + bandwidth * Z)],   Z standard normal,
//
// where J is `trend` plus a piecewise function: lines, which integrate in closed form, and panels,
// whose values at their nodes are the expansion's weights, in order.
struct PanelCentres {
  // Ascending. The first starts at minus infinity; the first and the last are lines.
  absl::InlinedVector<Piece, 3> pieces;
  PriceLine trend;
  double drift = 0;
  double bandwidth = 0;
  double discount = 1;
  // Whether each panel's values determine J between its nodes. Only then may panels be much wider
  // than the bandwidth, and the bandwidth be zero.
  bool interpolating = false;
};

}  // namespace kerneltd

#endif  // CORE_KERNELS_PANELS_PANEL_CENTRES_H_
