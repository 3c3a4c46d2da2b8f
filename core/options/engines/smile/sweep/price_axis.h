#ifndef CORE_OPTIONS_ENGINES_SMILE_SWEEP_PRICE_AXIS_H_
#define CORE_OPTIONS_ENGINES_SMILE_SWEEP_PRICE_AXIS_H_

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "core/kernels/spectral/crowded_modes.h"
#include "core/kernels/spectral/sinc_centres.h"

namespace kerneltd {

// Crowded nodes in the log price, and the antiperiodic sums of sinc kernels on them. A row holds a
// sum's values at the nodes, or its modes: the real parts, and then the imaginary ones. Immutable.
class PriceAxis {
 public:
  explicit PriceAxis(const PriceLayout& layout);

  size_t count() const { return log_spots_.size(); }
  double period() const { return period_; }
  // Ascending.
  std::span<const double> log_spots() const { return log_spots_; }
  // d/dx multiplies a mode by i times its frequency. Ascending.
  std::span<const double> frequencies() const { return frequencies_; }

  // Each turns whole rows in place. `scratch` is at least as long.
  void ToModes(std::span<double> rows, std::span<double> scratch) const;
  void ToValues(std::span<double> rows, std::span<double> scratch) const;

  // Three rows of values at a log price between the first node and the last.
  std::array<double, 3> Interpolate(const double* rows, double log_spot) const;

 private:
  // Inverts x = centre + (period / 2 pi) (a - e sin a), from a guess.
  double AngleOf(double log_spot, double guess) const;
  double NodeAngle(double node) const;
  // Calls visit(pair, node, sign) for the node at each positive angle if `side` is 1, or at each
  // negative one if it is -1. The sign is -1 where that node stands a period away.
  template <int kSide, typename Visit>
  void ForEachNode(Visit visit) const;

  const CrowdedModes& modes_;
  double centre_;
  double period_;
  // How many nodes are below the centre.
  ptrdiff_t below_ = 0;
  double spacing_;
  std::vector<double> log_spots_;
  std::vector<double> frequencies_;
  // As SumSincKernels takes them.
  std::vector<double> half_sines_;
  std::vector<double> half_cosines_;
};

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_SMILE_SWEEP_PRICE_AXIS_H_
