#ifndef CORE_OPTIONS_ENGINES_SMILE_SWEEP_SMILE_GRID_H_
#define CORE_OPTIONS_ENGINES_SMILE_SWEEP_SMILE_GRID_H_

#include <cstddef>

#include "absl/status/status.h"
#include "core/kernels/spectral/sinc_centres.h"
#include "core/options/option_problem.h"
#include "core/support/interval.h"

namespace kerneltd {

// How finely a sweep works.
struct SmileResolution {
  // A multiple of twice kModeBlock.
  size_t price_nodes = 0;
  // A multiple of kOrderBlock. Without Heston's variance it is not used.
  size_t variance_nodes = 0;
  // Over the time in which an American option may be exercised.
  int steps = 0;
  // The nodes leave out tails that are worth less than 10^-digits of the strike.
  double digits = 0;
};

// Where a sweep's answers are wanted.
struct SmileFocus {
  friend bool operator==(const SmileFocus&, const SmileFocus&) = default;

  // Before the expiry.
  double time = 0;
  // In strikes.
  Interval spots;
  // Under Heston.
  Interval variances;
  // The log price at which an exercise boundary starts, if that matters more to these spots than
  // the strike does. Else zero.
  double far_boundary = 0;
};

// The log price up to which the spot at which exercise starts to pay is sought.
inline constexpr double kFarthestTurn = 3;

// INVALID_ARGUMENT if the spot would spread too far for any grid.
absl::Status CheckTotalVariance(const OptionProblem& problem, const SmileFocus& focus);

SmileGrid LayGrid(const OptionProblem& problem, const SmileFocus& focus,
                  SmileResolution resolution);

// A typical move in the log price from the focus to the expiry, leaving out most of the jumps.
double TypicalMove(const OptionProblem& problem, const SmileFocus& focus);

// The cash dividends after `time` and by the expiry, in strikes.
double CashToCome(const OptionProblem& problem, double time);

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_SMILE_SWEEP_SMILE_GRID_H_
