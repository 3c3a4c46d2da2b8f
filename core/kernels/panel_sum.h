#ifndef CORE_KERNELS_PANEL_SUM_H_
#define CORE_KERNELS_PANEL_SUM_H_

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "core/kernels/panel_centres.h"
#include "core/kernels/panel_rule.h"
#include "core/support/interval.h"

namespace kerneltd {

// The widest panel, in bandwidths, on which the quadrature integrates a Gaussian to 1e-11.
inline constexpr double kPanelBandwidths = 7;
// A Gaussian has 3e-10 of its mass beyond this many bandwidths on one side.
inline constexpr double kGaussianReach = 6.2;
// Panels stay within this log price, so that its exponential and their products are finite.
inline constexpr double kMaxLogPrice = 300;

// INVALID_ARGUMENT unless PanelSum can evaluate these, which may come from a file.
absl::Status CheckPanels(const PanelCentres& centres, std::span<const double> weights);

// A function of the log price x, with its derivatives.
struct Jet {
  double value = 0;
  // d/dx, which is the price times the derivative in the price.
  double slope = 0;
  // d2/dx2 - d/dx, which is the price squared times the second derivative in the price.
  double convexity = 0;
};

// The part of the Gaussian between two panels' nodes that does not depend on their distance:
// exp(product * node_i * node_j). It is kept between sums because equal steps share it.
struct PanelCoupling {
  double product = -1;
  alignas(64) std::array<PanelValues, kPanelNodes> matrix;
};

// Evaluates an expansion with PanelCentres, as `trend()` plus a bounded remainder. It is a view:
// the arguments must outlive it.
class PanelSum {
 public:
  PanelSum(const PanelCentres& centres, std::span<const double> weights);

  // The remainder at a point within kMaxLogPrice.
  Jet At(double x) const;
  // The remainder at each node of `targets`, whose panels span at most kPanelBandwidths. Many
  // times faster than as many calls of At.
  void AtNodes(const PanelRun& targets, PanelCoupling& coupling, std::span<double> values) const;

  // The discounted expectation of a line.
  PriceLine Smooth(PriceLine line) const {
    return {centres_.discount * line.constant, centres_.discount * growth_ * line.slope};
  }
  PriceLine trend() const { return Smooth(centres_.trend); }
  // The size of the remainder, or 1 if that is more. Tolerances are relative to it.
  double scale() const { return std::max(1.0, std::abs(centres_.pieces[0].line.constant)); }

  const PanelCentres& centres() const { return centres_; }
  double growth() const { return growth_; }
  // The index of the piece that holds `y`.
  size_t PieceAt(double y) const {
    const auto& pieces = centres_.pieces;
    return std::ranges::upper_bound(pieces, y, {}, &Piece::low) - pieces.begin() - 1;
  }
  double High(size_t piece) const {
    return piece + 1 < centres_.pieces.size() ? centres_.pieces[piece + 1].low : kInfinity;
  }
  // These two are for a piece that has panels.
  PanelRun Run(size_t piece) const {
    const Piece& found = centres_.pieces[piece];
    return {found.low, (High(piece) - found.low) / found.panels, found.panels};
  }
  const double* Values(size_t piece) const { return values_[piece]; }

 private:
  const PanelCentres& centres_;
  // E[exp(drift + bandwidth * Z)].
  double growth_;
  absl::InlinedVector<const double*, 8> values_;
};

}  // namespace kerneltd

#endif  // CORE_KERNELS_PANEL_SUM_H_
