#ifndef CORE_KERNELS_SPECTRAL_SINC_CENTRES_H_
#define CORE_KERNELS_SPECTRAL_SINC_CENTRES_H_

#include <cstddef>

#include "core/kernels/panels/panel_centres.h"
#include "core/support/interval.h"

namespace kerneltd {

// The nodes in x = log(spot / strike).
struct PriceLayout {
  friend bool operator==(const PriceLayout&, const PriceLayout&) = default;

  // A multiple of twice kModeBlock.
  size_t nodes = 0;
  // Outside it the value is a line in the spot.
  Interval window;
  // Where the nodes crowd, and how much, as CrowdedModesOf takes it.
  double centre = 0;
  int crowding = 0;
};

// The nodes in the variance v are the Gauss-Jacobi nodes of log(v + offset) over `range`. The price
// nodes at v are moved by shear * log((v + offset) / (anchor + offset)), to follow the exercise
// boundary.
struct VarianceLayout {
  friend bool operator==(const VarianceLayout&, const VarianceLayout&) = default;

  // A multiple of kOrderBlock; or 1 if the variance is not random, and then the rest is not used.
  size_t nodes = 1;
  Interval range;
  double offset = 0;
  double low_exponent = 0;
  double high_exponent = 0;
  double shear = 0;
  double anchor = 0;
};

// All that decides a sweep's error. Sweeps of nearby problems on one grid err alike.
struct SmileGrid {
  friend bool operator==(const SmileGrid&, const SmileGrid&) = default;

  PriceLayout prices;
  VarianceLayout variances;
  // The time priced.
  double start = 0;
  // The time over which Heston's matrices are approximated. Most steps are whole numbers of it.
  double tick = 0;
};

// Sinc kernels in the log price, times polynomials in the variance: the stored form of a
// SmileValue. The expansion's weights are the sum's values at the nodes, a row for each variance.
struct SincCentres {
  SmileGrid grid;
  // The grid's start for the value of holding on, or else a date, just before which this is the
  // value.
  double time = 0;
  PriceLine left;
  PriceLine right;
};

}  // namespace kerneltd

#endif  // CORE_KERNELS_SPECTRAL_SINC_CENTRES_H_
