#ifndef CORE_OPTIONS_ENGINES_AMERICAN_REGIONS_RUIN_H_
#define CORE_OPTIONS_ENGINES_AMERICAN_REGIONS_RUIN_H_

#include <span>

#include "core/options/engines/american/stretches.h"
#include "core/options/engines/american/values/time_value.h"

namespace kerneltd {

// Before a dividend that could use up the spot, a put has a small exercise region of its own, whose
// edge later leaps to the usual one. If that happens before the value is next read, and no path
// from above the usual edge gets so low, the small region need not be followed.
//
// Straightens `value`, a put's strip at the end of `stretches`, where no such path gets.
void ForgetRuinOutOfReach(std::span<const Stretch> stretches, double tolerance, TimeValue& value);

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_AMERICAN_REGIONS_RUIN_H_
