#ifndef CORE_OPTIONS_ENGINES_AMERICAN_VALUES_COMPACTION_H_
#define CORE_OPTIONS_ENGINES_AMERICAN_VALUES_COMPACTION_H_

#include "core/options/engines/american/values/time_value.h"

namespace kerneltd {

// Each knot of a curve adds a panel's kernels, and every later panel sums them all. This replaces
// any large group of kernels of like variance with a shorter strip, to within `tolerance`, so that
// a sweep takes time in proportion to its knots.
void Compact(double tolerance, TimeValue& value);

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_AMERICAN_VALUES_COMPACTION_H_
