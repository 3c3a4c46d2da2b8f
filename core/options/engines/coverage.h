#ifndef CORE_OPTIONS_ENGINES_COVERAGE_H_
#define CORE_OPTIONS_ENGINES_COVERAGE_H_

#include "core/options/option_problem.h"
#include "core/support/interval.h"

namespace kerneltd {

// Which prices of an option on one asset are wanted. By default, all of them. An engine may leave
// out what the others would need.
struct Coverage {
  static Coverage TodaysPrice(const OptionProblem& problem) {
    const double spot = problem.market.assets[0].spot;
    return {.lowest_spot = spot, .later_times = false, .highest_spot = spot, .greeks = false};
  }

  // Whether the cash dividends could use up a covered spot, with a chance above about 1e-10.
  bool IsRuinWithinReach(const OptionProblem& problem) const;

  double lowest_spot = 0;
  bool later_times = true;
  double highest_spot = kInfinity;
  bool greeks = true;
};

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_COVERAGE_H_
