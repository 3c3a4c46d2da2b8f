#ifndef CORE_OPTIONS_ENGINES_SMILE_SWEEP_SMILE_NODES_H_
#define CORE_OPTIONS_ENGINES_SMILE_SWEEP_SMILE_NODES_H_

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "core/kernels/panels/panel_centres.h"
#include "core/kernels/panels/panel_sum.h"
#include "core/kernels/spectral/sinc_centres.h"
#include "core/options/engines/smile/sweep/price_axis.h"
#include "core/options/engines/smile/sweep/variance_axis.h"

namespace kerneltd {

// A function of the spot and the variance, in strikes. Beyond the nodes it is a line in the spot.
// Among them it is a trend, between those two lines, plus an antiperiodic sum of kernels.
struct SmileValue {
  PriceLine left;
  PriceLine right;
  // A row of the price axis for each variance node: the modes of the sum.
  std::vector<double> rows;
};

inline double AtSpot(PriceLine line, double spot) { return line.constant + line.slope * spot; }

// The nodes of a grid. Without Heston's variance they are one row. Immutable.
class SmileNodes {
 public:
  explicit SmileNodes(const SmileGrid& grid);

  const SmileGrid& grid() const { return grid_; }
  const PriceAxis& prices() const { return prices_; }
  const std::optional<VarianceAxis>& variances() const { return variances_; }
  // Row after row, in strikes.
  std::span<const double> spots() const { return spots_; }

  // The line that leaves of the two ends what is equal and opposite a period apart.
  PriceLine TrendOf(const SmileValue& value) const;
  // Turn the rows from modes into the whole function's values at the nodes, and back. `scratch` is
  // as long as they are.
  void ToValues(SmileValue& value, std::span<double> scratch) const;
  void ToModes(SmileValue& value, std::span<double> scratch) const;

 private:
  void AddLine(PriceLine line, std::span<double> values) const;

  SmileGrid grid_;
  PriceAxis prices_;
  std::optional<VarianceAxis> variances_;
  // The factor on the spot over one period.
  double growth_;
  std::vector<double> spots_;
};

// A SmileValue at one variance. The nodes must outlive it.
class SmileSection {
 public:
  // Unless `shares` is empty, the derivatives take only that share of each mode.
  SmileSection(const SmileNodes& nodes, const SmileValue& value, double variance,
               std::span<const double> shares = {});

  // At a positive spot, in strikes.
  Jet At(double spot) const;
  // The spot of a price node.
  double NodeSpot(size_t node) const;

 private:
  const PriceAxis* prices_;
  PriceLine left_;
  PriceLine right_;
  PriceLine trend_;
  double spot_scale_ = 1;
  // The sum of kernels at the nodes, and its first two derivatives in the log price.
  std::vector<double> rows_;
};

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_SMILE_SWEEP_SMILE_NODES_H_
