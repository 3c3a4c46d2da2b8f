#ifndef CORE_OPTIONS_ENGINES_AMERICAN_VALUES_TIME_VALUE_H_
#define CORE_OPTIONS_ENGINES_AMERICAN_VALUES_TIME_VALUE_H_

#include <cstddef>
#include <span>

#include "absl/container/inlined_vector.h"
#include "core/kernels/gap/edge_panel.h"
#include "core/kernels/gap/gap_sum.h"
#include "core/options/contract.h"
#include "core/options/market.h"
#include "core/support/interval.h"

namespace kerneltd {

// The engine knows only puts with a strike of 1, on a price u. For a put, u is spot / strike. For a
// call it is strike / spot, the value is counted in spots, and the rate and the yield change
// places.

inline Diffusion DiffusionOf(Right right, const LognormalStep& rates) {
  return right == Right::kPut ? Diffusion{rates.interest, rates.payout, rates.variance}
                              : Diffusion{rates.payout, rates.interest, rates.variance};
}

// A call's error grows with the spot. It is measured for spots up to this many strikes.
inline constexpr double kHighestMeasuredSpot = 4;

struct Edge {
  double log_price = 0;
  // The length of the panel that it came from, and its derivative at the end in that panel's z. The
  // length is zero if it came from none.
  double panel_years = 0;
  double slope = 0;
};

// An American option at one time.
struct TimeValue {
  static TimeValue AtExpiry() {
    TimeValue value = {.is_exercised_at_zero = true, .edges = {{}}};
    value.sum.Add({.cash = -1, .asset = 1, .asset_at_centre = 1});
    return value;
  }

  // 1 if the option is held just above this edge, and -1 if just below.
  double Side(size_t edge) const { return (edge % 2 == 0) == is_exercised_at_zero ? 1 : -1; }
  // In log prices, ascending.
  absl::InlinedVector<Interval, 2> ExerciseRegion() const;
  void SetExerciseRegion(std::span<const Interval> region);
  // Takes it back by `years` with no exercise. It has no edges.
  void Hold(const Diffusion& diffusion, double years);

  // Right only outside the exercise region, within which the time value is zero.
  GapSum sum;
  bool is_exercised_at_zero = false;
  // Ascending.
  absl::InlinedVector<Edge, kMostEdges> edges;
  // The variance since the sum was last written as a strip of vanilla options.
  double smoothness = 0;
  // The log price below which that strip was straight, where a new edge is likely to settle.
  double bend = 0;
  // Within this distance of an edge the kernels give a poor gamma.
  double edge_layer = 0;
  // In strikes. A path stops at one edge, so the errors there do not add up as the strips' do.
  double edge_error = 0;
  double strip_error = 0;
};

// A time value that later queries may start from. Any dividend at that time has been paid.
struct Checkpoint {
  double time = 0;
  TimeValue value;
};

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_AMERICAN_VALUES_TIME_VALUE_H_
