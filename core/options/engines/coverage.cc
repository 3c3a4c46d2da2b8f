#include "core/options/engines/coverage.h"

#include <algorithm>
#include <cmath>

namespace kerneltd {

// They cannot unless the spot without them falls below their sum.
bool Coverage::IsRuinWithinReach(const OptionProblem& problem) const {
  constexpr double kDeviations = 6.5;
  double paid = 0;
  double lowest = 0;
  for (const auto& [time, amount] : problem.market.assets[0].dividends) {
    if (time > problem.contract.expiry() + kTimeTolerance) break;
    const LognormalStep so_far = problem.market.Step(0, 0, time);
    // A later start forgoes any rise.
    const double drift = later_times ? -std::abs(so_far.drift()) : so_far.drift();
    paid += amount;
    lowest = std::min(lowest, drift - kDeviations * std::sqrt(so_far.variance));
  }
  return paid > lowest_spot * std::exp(lowest);
}

}  // namespace kerneltd
