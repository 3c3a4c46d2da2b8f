#ifndef CORE_KERNELS_PANEL_TABLE_H_
#define CORE_KERNELS_PANEL_TABLE_H_

#include <array>
#include <cstddef>
#include <vector>

#include "core/kernels/panel_sum.h"
#include "core/support/interval.h"

namespace kerneltd {

// A PanelSum's remainder, tabulated for one batch of points: a quintic on each of some equal
// cells. Each cell is checked against the sum, and one that is off by 1e-10 defers to it.
class PanelTable {
 public:
  // For about `points` calls within `span`. It tabulates nothing if they are too few to gain by it.
  // `sum` must outlive the table.
  PanelTable(const PanelSum& sum, Interval span, size_t points);

  Jet At(double x) const {
    const double position = (x - low_) * density_;
    const auto index = static_cast<size_t>(static_cast<int>(position));
    if (index >= cells_.size() || !cells_[index].is_accurate) return sum_.At(x);
    return Interpolate(cells_[index], position - static_cast<int>(position));
  }

 private:
  struct Cell {
    // In the fraction of the way across the cell, lowest first.
    std::array<double, 6> coefficients;
    bool is_accurate = false;
  };

  Cell Join(const Jet& low, const Jet& high) const;

  Jet Interpolate(const Cell& cell, double fraction) const {
    double value = cell.coefficients[5];
    double first = 0;
    double half_second = 0;
    for (int degree = 4; degree >= 0; --degree) {
      half_second = half_second * fraction + first;
      first = first * fraction + value;
      value = value * fraction + cell.coefficients[degree];
    }
    return {value, first * density_, (2 * half_second * density_ - first) * density_};
  }

  const PanelSum& sum_;
  double low_;
  // Cells in a unit of log price.
  double density_ = 0;
  std::vector<Cell> cells_;
};

}  // namespace kerneltd

#endif  // CORE_KERNELS_PANEL_TABLE_H_
