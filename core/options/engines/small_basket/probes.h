#ifndef CORE_OPTIONS_ENGINES_SMALL_BASKET_PROBES_H_
#define CORE_OPTIONS_ENGINES_SMALL_BASKET_PROBES_H_

#include <vector>

#include "core/options/engines/small_basket/lattice_value.h"

namespace kerneltd::small_basket {

// Fixed times and prices throughout a region, at which lattices of two densities are compared. Half
// lie about the kinks, where the errors are largest. The first is today's spots. There are fewer if
// each takes a sweep of many `nodes_per_row`.
std::vector<RowsAtTime> ProbesOf(const Timeline& timeline, const Region& region,
                                 double nodes_per_row);

}  // namespace kerneltd::small_basket

#endif  // CORE_OPTIONS_ENGINES_SMALL_BASKET_PROBES_H_
