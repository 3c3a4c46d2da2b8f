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
// No sum reads a panel that is farther than this many bandwidths from its mean.
inline constexpr double kFarthestReach = 7.5;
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

// The parts of the Gaussian between two panels' nodes that do not depend on their distance. They
// are kept between sums because equal steps share them. Only PanelSum reads them.
struct PanelCoupling {
  // The panels' half-widths, in bandwidths.
  double source_half = -1;
  double target_half = -1;
  alignas(64) std::array<PanelValues, kPanelNodes> matrix;
  alignas(64) PanelValues source_ratios;
  alignas(64) PanelValues target_ratios;
};

// Evaluates an expansion with PanelCentres, as `trend()` plus a bounded remainder. It is a view:
// the arguments must outlive it.
class PanelSum {
 public:
  PanelSum(const PanelCentres& centres, std::span<const double> weights);

  // The remainder at a point within kMaxLogPrice.
  Jet At(double x) const;
  // The same at each of some points, in any order, in about a third of the time.
  void AtEach(std::span<const double> points, std::span<Jet> jets) const;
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
  double scale() const { return scale_; }

  const PanelCentres& centres() const { return centres_; }
  const PanelRule& rule() const { return rule_; }
  double sharpness() const { return sharpness_; }
  // log E[exp(drift + bandwidth * Z)].
  double log_growth() const { return log_growth_; }

  // A piece, with what a sum needs to know of it. It has no initialisers, which would be paid for
  // at each step of a sweep.
  struct Part {
    // A line's run has no panels.
    PanelRun run() const { return {low, width, count, density}; }
    const Part& next() const { return this[1]; }
    const Part& previous() const { return this[-1]; }
    PriceLine line() const { return {constant, slope}; }

    double low;
    // exp(low), where a line with a slope begins or ends.
    double low_price;
    double width;
    double density;
    int count;
    const double* values;
    double constant;
    double slope;
  };

  // One for each piece. The last has a next, which starts at infinity.
  std::span<const Part> parts() const { return {parts_.data(), parts_.size() - 1}; }
  // The one that holds `y`.
  const Part* PartAt(double y) const {
    const Part* first = parts_.data();
    // Most searches start a whole reach below their point, and so end here.
    if (y < first->next().low) return first;
    return std::ranges::upper_bound(first + 1, first + parts_.size() - 1, y, {}, &Part::low) - 1;
  }

 private:
  // AtNodes, if the sum has one run, and its panels and the targets are of full width and nearly in
  // line, as they are between equal steps. Otherwise it is false and does nothing.
  bool AtAlignedNodes(const PanelRun& targets, PriceLine line, std::span<double> values) const;

  const PanelCentres& centres_;
  const PanelRule& rule_ = PanelRule::Get();
  double sharpness_;
  double log_growth_;
  double growth_;
  double scale_;
  absl::FixedArray<Part, 8> parts_;
};

}  // namespace kerneltd

#endif  // CORE_KERNELS_PANELS_PANEL_SUM_H_
