#ifndef CORE_OPTIONS_ENGINES_AMERICAN_STRIP_H_
#define CORE_OPTIONS_ENGINES_AMERICAN_STRIP_H_

#include <span>
#include <vector>

#include "core/kernels/gap/gap_sum.h"
#include "core/support/interval.h"

namespace kerneltd {

// Below this the value is as good as a line.
inline constexpr double kLowestCurvedLogPrice = -20;

// weight * max(strike - u, 0).
struct Vanilla {
  double weight = 0;
  double strike = 0;
  // Smooths it, where the strip would otherwise need ever more options.
  double variance = 0;
};

struct Strip {
  // By descending strike.
  std::vector<Vanilla> options;
  // The log price below which the value first runs straight.
  double bend = 0;
  // Infinite if it would take too many options, or strikes beyond kMaxLogPrice.
  double error = 0;
};

struct StripGoal {
  // The variance below which the sum has no features, and that which the strip will have gained by
  // the time that it is used.
  double smoothness = 0;
  double variance_ahead = 0;
  double tolerance = 0;
  // By how much the sum may already be off.
  double noise = 0;
};

// Writes a put's value as a strip of vanilla puts, weighted by its gamma (Carr and Madan). The
// value is the line `payoff` within `region`, which is in ascending log prices, and elsewhere that
// of `sum`. If the region has no top, the strip is of the value less `payoff`.
Strip StripOf(const GapSum& sum, std::span<const Interval> region, PriceLine payoff,
              const StripGoal& goal);

// The time value of a put that is worth these options.
GapSum SumOfVanillas(std::span<const Vanilla> options);

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_AMERICAN_STRIP_H_
