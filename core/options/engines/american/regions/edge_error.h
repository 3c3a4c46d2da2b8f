#ifndef CORE_OPTIONS_ENGINES_AMERICAN_REGIONS_EDGE_ERROR_H_
#define CORE_OPTIONS_ENGINES_AMERICAN_REGIONS_EDGE_ERROR_H_

#include "core/kernels/gap/edge_panel.h"
#include "core/support/interval.h"

namespace kerneltd {

// Estimates the worst error that one edge of a solved panel leaves in the time value at the panel's
// end. Outside the region the sum solves the pricing equation exactly, so it errs by the mean of
// what it is where a path first meets an edge, and should be zero.
//
// `before` and `after` are the sum on either side of the panel. The last two are PanelGoal's.
double EdgeError(const GapSum& before, const GapSum& after, const EdgePanel& panel, int edge,
                 Interval exercisable, double variance_ahead);

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_AMERICAN_REGIONS_EDGE_ERROR_H_
