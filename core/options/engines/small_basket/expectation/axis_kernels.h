#ifndef CORE_OPTIONS_ENGINES_SMALL_BASKET_EXPECTATION_AXIS_KERNELS_H_
#define CORE_OPTIONS_ENGINES_SMALL_BASKET_EXPECTATION_AXIS_KERNELS_H_

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

#include "core/kernels/lines/gaussian_taps.h"
#include "core/kernels/lines/tap_sums.h"

namespace kerneltd::small_basket {

// A step's kernels along one axis of the next date's lattice, for each place on this date's. Their
// taps depend only on where between two nodes the centre lies, which as a rule is the same for all,
// or for all at one place.
class AxisKernels : public GaussianTaps {
 public:
  // Kernels whose centres are this close, in nodes, share their taps.
  static constexpr double kSameCentre = 1e-11;

  AxisKernels(const GaussianTaps& taps, int places) : GaussianTaps(taps), by_place_(places) {}

  // A whole row of taps. It may be that of another place asked for since Forget, and lasts until
  // that place is asked for again.
  PlacedTaps At(int place, double centre) {
    const double whole = std::floor(centre);
    const double fraction = centre - whole;
    if (latest_ == nullptr || !latest_->Has(fraction)) {
      latest_ = &by_place_[place];
      if (!latest_->Has(fraction)) {
        latest_->fraction = fraction;
        latest_->taps.resize(row_size());
        latest_->first = Write(fraction, 0, latest_->taps.data()).first;
      }
    }
    return {latest_->taps.data(), static_cast<ptrdiff_t>(whole) + latest_->first};
  }
  void Forget() { latest_ = nullptr; }

  // The kernels of neighbouring places from `place` on, whose `centres` ascend, filled out with
  // zeros to the same nodes and cut to the axis's `nodes`. Sets `first` to the node of the first
  // tap. They last until the next call.
  TapRows Together(int place, std::span<const double> centres, int nodes, int& first) {
    std::array<PlacedTaps, TapRows::kMostRows> each;
    Forget();
    const auto rows = static_cast<int>(centres.size());
    for (int row = 0; row < rows; ++row) each[row] = At(place + row, centres[row]);
    const ptrdiff_t begin = std::clamp<ptrdiff_t>(each[0].first, 0, nodes);
    const ptrdiff_t end = std::clamp<ptrdiff_t>(each[rows - 1].first + most(), begin, nodes);
    const auto count = static_cast<size_t>(end - begin);
    together_.assign(rows * count, 0);
    for (int row = 0; row < rows; ++row) {
      const auto [taps, node] = each[row];
      for (ptrdiff_t k = std::max(node, begin); k < std::min(node + most(), end); ++k) {
        together_[row * count + (k - begin)] = taps[k - node];
      }
    }
    first = static_cast<int>(begin);
    return {together_.data(), count, rows, count};
  }

 private:
  struct Kernel {
    bool Has(double other) const { return std::abs(other - fraction) < kSameCentre; }

    double fraction = -1;
    int first = 0;
    std::vector<double> taps;
  };

  std::vector<Kernel> by_place_;
  Kernel* latest_ = nullptr;
  std::vector<double> together_;
};

}  // namespace kerneltd::small_basket

#endif  // CORE_OPTIONS_ENGINES_SMALL_BASKET_EXPECTATION_AXIS_KERNELS_H_
