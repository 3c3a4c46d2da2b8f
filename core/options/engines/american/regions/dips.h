#ifndef CORE_OPTIONS_ENGINES_AMERICAN_REGIONS_DIPS_H_
#define CORE_OPTIONS_ENGINES_AMERICAN_REGIONS_DIPS_H_

#include <optional>

#include "core/kernels/gap/gap_sum.h"
#include "core/support/interval.h"

namespace kerneltd {

// With a negative yield a put's time value need not rise with the price. Where it dips below zero,
// a band of exercise is born.

struct Dip {
  double log_price = 0;
  double time_value = 0;
};

// The lowest local minimum strictly within `range` of log prices, `years` earlier and with no
// exercise meanwhile. The top of the range is finite.
std::optional<Dip> FindDip(const GapSum& sum, const Diffusion& diffusion, double years,
                           Interval range);

// How soon, within `years`, a dip goes below -depth, and by no more than as much again. Infinite if
// none does.
double YearsToDip(const GapSum& sum, const Diffusion& diffusion, double years, Interval range,
                  double depth);

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_AMERICAN_REGIONS_DIPS_H_
