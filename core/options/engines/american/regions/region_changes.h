#ifndef CORE_OPTIONS_ENGINES_AMERICAN_REGIONS_REGION_CHANGES_H_
#define CORE_OPTIONS_ENGINES_AMERICAN_REGIONS_REGION_CHANGES_H_

#include "core/kernels/gap/gap_sum.h"
#include "core/options/engines/american/values/time_value.h"
#include "core/support/interval.h"

namespace kerneltd {

// Begins and ends the parts of an exercise region, over a stretch of flat rates.
struct RegionChanges {
  // Makes the changes that are due now. Returns how long, up to `years`, the edges then stay the
  // same in number, and smooth.
  double Update(double years, TimeValue& value) const;

  Diffusion diffusion;
  // As in PanelGoal.
  Interval exercisable;
  // A band can be born only while there are fewer edges than this. It takes a negative yield, and
  // beside another part of the region, a value that is not convex.
  size_t band_edge_limit = 0;
  // A part that is worth less may be begun late or ended early.
  double negligible = 0;
};

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_AMERICAN_REGIONS_REGION_CHANGES_H_
