#ifndef CORE_OPTIONS_ENGINES_AMERICAN_DIVIDEND_STEP_H_
#define CORE_OPTIONS_ENGINES_AMERICAN_DIVIDEND_STEP_H_

#include "core/options/contract.h"
#include "core/options/engines/american/stretches.h"
#include "core/options/engines/american/values/time_value.h"

namespace kerneltd {

struct DividendStep {
  Right right = Right::kPut;
  Drop drop;
  // Whether the option may be exercised in the instant before the drop.
  bool is_exercisable = false;
  // Whether it matters that the drop cannot take the spot below zero.
  bool may_ruin = false;
  // As in StripGoal.
  double variance_ahead = 0;
  double tolerance = 0;
};

// Takes `value` back across a dividend. It becomes a strip of vanilla options, whose strikes the
// drop only moves. With no drop, that makes the sum right within the exercise region too.
void StepBackOverDividend(const DividendStep& step, TimeValue& value);

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_AMERICAN_DIVIDEND_STEP_H_
