#ifndef CORE_KERNELS_PANELS_PANEL_TABLE_H_
#define CORE_KERNELS_PANELS_PANEL_TABLE_H_

#include <array>
#include <cstddef>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/kernels/panels/panel_sum.h"
#include "core/support/interval.h"

namespace kerneltd {

// A sum of kernels in the log price, tabulated for one batch of points: quintics, each as wide as
// an error of 1e-10 allows. Where that would take too many, it defers to the sum.
class PanelTable {
 public:
  using Sum = absl::FunctionRef<Jet(double)>;

  // For about `points` calls within `span`, of a sum with few features narrower than `bandwidth`.
  // It tabulates nothing if they are too few to gain by it.
  PanelTable(Sum sum, double bandwidth, Interval span, size_t points);

  // Tabulates a slightly different sum with the same cuts, so that the errors cancel in the
  // difference of the two.
  void Refill(Sum sum);

  bool empty() const { return cells_.empty(); }

  // `sum` is the one last tabulated.
  Jet At(Sum sum, double x) const {
    const auto index = static_cast<size_t>(static_cast<int>((x - low_) * density_));
    if (index >= cells_.size() || cells_[index].density == 0) return sum(x);
    return cells_[index].At(x);
  }

 private:
  struct Sample {
    double x;
    Jet jet;
  };

  struct Quintic {
    // The one that has both ends' values and first two derivatives.
    static Quintic Join(const Sample& low, const Sample& high);

    Jet At(double x) const {
      const double fraction = (x - low) * density;
      double first = coefficients[5];
      double value = first * fraction + coefficients[4];
      double half_second = 0;
      for (int degree = 3; degree >= 0; --degree) {
        half_second = half_second * fraction + first;
        first = first * fraction + value;
        value = value * fraction + coefficients[degree];
      }
      return {value, first * density, (2 * half_second * density - first) * density};
    }

    double low = 0;
    // One over its width, or zero if there is none.
    double density = 0;
    // In the fraction of the way across, lowest first.
    std::array<double, 6> coefficients;
  };

  Sample SampleAt(Sum sum, size_t cell) const;
  // Fills `count` cells from `first`, which lie between two samples. `count` is a power of two.
  void Tabulate(Sum sum, size_t first, size_t count, const Sample& low, const Sample& high);

  double low_;
  // Cells in a unit of log price.
  double density_ = 0;
  // Equal cells. A wider quintic stands in each that it covers.
  std::vector<Quintic> cells_;
};

}  // namespace kerneltd

#endif  // CORE_KERNELS_PANELS_PANEL_TABLE_H_
