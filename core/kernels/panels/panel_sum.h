#ifndef CORE_KERNELS_PANELS_PANEL_SUM_H_
#define CORE_KERNELS_PANELS_PANEL_SUM_H_

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>

#include "absl/container/fixed_array.h"
#include "absl/status/status.h"
#include "core/kernels/panels/panel_centres.h"
#include "core/kernels/panels/panel_rule.h"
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
  // The remainder plus `line` at each of some ascending `points`, which fill whole panels.
  // `values` may be the same memory.
  void AtPoints(std::span<const double> points, PriceLine line, std::span<double> values) const;
  // The same at each node of `targets`, whose panels span at most kPanelBandwidths. It is several
  // times faster, since it needs few exponentials.
  void AtNodes(const PanelRun& targets, PriceLine line, PanelCoupling& coupling,
               std::span<double> values) const;

  // The discounted expectation of a line.
  PriceLine Smooth(PriceLine line) const {
    return {centres_.discount * line.constant, centres_.discount * growth_ * line.slope};
  }
  PriceLine trend() const { return Smooth(centres_.trend); }
  // The size of the remainder, or 1 if that is more. Tolerances are relative to it.
  double scale() const { return std::max(1.0, std::abs(centres_.pieces[0].line.constant)); }

  const PanelCentres& centres() const { return centres_; }
  const PanelRule& rule() const { return rule_; }
  double sharpness() const { return sharpness_; }
  // log E[exp(drift + bandwidth * Z)].
  double log_growth() const { return log_growth_; }

  // The index of the piece that holds `y`.
  size_t PieceAt(double y) const {
    // Most searches start a whole reach below their point, and so end here.
    if (y < Low(1)) return 0;
    const auto low = [](const Located& piece) { return piece.run.low; };
    return std::ranges::upper_bound(pieces_, y, {}, low) - pieces_.begin() - 1;
  }
  // Infinite just past the last piece.
  double Low(size_t piece) const { return pieces_[piece].run.low; }
  // exp(Low), where a line with a slope begins or ends.
  double LowPrice(size_t piece) const { return pieces_[piece].low_price; }
  // A line's run has no panels.
  const PanelRun& Run(size_t piece) const { return pieces_[piece].run; }
  const double* Values(size_t piece) const { return pieces_[piece].values; }

 private:
  struct Located {
    PanelRun run;
    const double* values;
    double low_price;
  };

  const PanelCentres& centres_;
  const PanelRule& rule_ = PanelRule::Get();
  double sharpness_;
  double log_growth_;
  double growth_;
  absl::FixedArray<Located, 8> pieces_;
};

}  // namespace kerneltd

#endif  // CORE_KERNELS_PANELS_PANEL_SUM_H_
