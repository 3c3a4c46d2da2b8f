#ifndef CORE_OPTIONS_ENGINES_BERMUDAN_EXERCISE_REGION_H_
#define CORE_OPTIONS_ENGINES_BERMUDAN_EXERCISE_REGION_H_

#include <vector>

#include "absl/status/status.h"
#include "core/kernels/panels/panel_outline.h"
#include "core/kernels/panels/panel_sum.h"
#include "core/support/interval.h"

namespace kerneltd {

// Disjoint, ascending intervals of log(spot / strike).
using ExerciseRegion = std::vector<Interval>;

// The payoff in strikes where it is positive, for Contract::sign().
inline PriceLine PayoffLine(double sign) { return {-sign, sign}; }

struct RegionSearch {
  // Contract::sign().
  double sign = -1;
  // Whether the continuation value is known to be convex in the spot.
  bool is_convex = false;
  // Where a boundary is likely to be. It only affects the speed.
  double guess = 0;
  // The search for a boundary ends with a step this small. The error left is about its cube.
  double last_step = 0;
};

// Sets `region` to where the payoff is positive and above `continuation`, whose outline is given.
absl::Status FindExerciseRegion(const PanelSum& continuation, const Outline& outline,
                                const RegionSearch& search, PanelCoupling& coupling,
                                ExerciseRegion& region);

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_BERMUDAN_EXERCISE_REGION_H_
