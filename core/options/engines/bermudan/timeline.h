#ifndef CORE_OPTIONS_ENGINES_BERMUDAN_TIMELINE_H_
#define CORE_OPTIONS_ENGINES_BERMUDAN_TIMELINE_H_

#include <vector>

#include "core/options/engines/coverage.h"
#include "core/options/option_problem.h"

namespace kerneltd {

// A time at which the value of an option on one asset changes at a stroke. A dividend comes first,
// so that an exercise sees the lower spot.
struct Event {
  double time = 0;
  // In strikes. Zero if there is none.
  double dividend = 0;
  // Whether it matters that the dividend cannot take the spot below zero.
  bool may_ruin = false;
  // Whether exercise is allowed, and is not sure to be worse than exercise at the next chance.
  bool may_exercise = false;
  // Whether the value of holding on from here is sure to be convex in the spot.
  bool is_convex = true;
};

// Time zero, then each later exercise time and cash dividend, up to the expiry.
std::vector<Event> TimelineOf(const OptionProblem& problem, const Coverage& coverage);

// The law of the log price from one time to another, with no cash dividend between them.
struct GaussianStep {
  double drift = 0;
  double bandwidth = 0;
  double discount = 1;
};

GaussianStep StepBetween(const Market& market, double from, double to);

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_BERMUDAN_TIMELINE_H_
