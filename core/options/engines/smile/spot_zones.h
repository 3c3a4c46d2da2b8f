#ifndef CORE_OPTIONS_ENGINES_SMILE_SPOT_ZONES_H_
#define CORE_OPTIONS_ENGINES_SMILE_SPOT_ZONES_H_

#include "absl/container/inlined_vector.h"
#include "core/options/option_problem.h"
#include "core/support/interval.h"

namespace kerneltd {

// Today's variance under Heston, and otherwise zero.
double TodaysVariance(const OptionProblem& problem);

// Spots that one grid serves. A grid crowds its nodes in one place, and the value may bend in
// three: at the strike, at an exercise boundary far from it, and where the dividends use up the
// spot.
struct SpotZone {
  // In strikes. The high end belongs to the next zone.
  Interval spots;
  // As in SmileFocus.
  double far_boundary = 0;
  // Whether the cash dividends could soon use up these spots. Today's spot is never among them.
  bool is_ruinous = false;
};

// Ascending, from zero to infinity.
using SpotZones = absl::InlinedVector<SpotZone, 3>;

// At a time before the expiry.
SpotZones ZonesAt(const OptionProblem& problem, double time);

// The spot is in strikes.
const SpotZone& ZoneOf(const SpotZones& zones, double spot);

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_SMILE_SPOT_ZONES_H_
