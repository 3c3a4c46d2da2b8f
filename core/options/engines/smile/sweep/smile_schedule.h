#ifndef CORE_OPTIONS_ENGINES_SMILE_SWEEP_SMILE_SCHEDULE_H_
#define CORE_OPTIONS_ENGINES_SMILE_SWEEP_SMILE_SCHEDULE_H_

#include <vector>

#include "core/kernels/panels/panel_centres.h"
#include "core/options/engines/american/stretches.h"
#include "core/options/engines/smile/sweep/smile_grid.h"
#include "core/options/option_problem.h"

namespace kerneltd {

// A time at which a sweep changes the value at its nodes.
struct SmileEvent {
  double time = 0;
  Drop drop;
  // The value becomes holding + weight * max(payoff - holding, 0), after the drop. A date has a
  // weight of 1, and a time without exercise 0.
  double exercise_weight = 0;
  // Whether exercise in the instant before the drop is allowed, and may pay.
  bool exercises_before_drop = false;
  // A weight above 1 adds the premium for exercise before this time. It adds no more than this.
  PriceLine most_premium;
};

struct SmileSchedule {
  // Ascending, after the grid's start and up to the expiry.
  std::vector<SmileEvent> events;

  double longest_step = 0;
  // If an American option may be exercised at the start, the length of the steps there. Else zero.
  double first_step = 0;
};

// Whether exercise after `start` and before the expiry is allowed, and is not sure to lose.
bool MayExerciseEarly(const OptionProblem& problem, double start);

double TickOf(const OptionProblem& problem, double start, SmileResolution resolution);

// What exercise at `from` is sure to earn, as a line in the spot, over exercise at `to`: the income
// on what it receives less that on what it gives up. Cash dividends are left out.
PriceLine IncomeFromExercise(const OptionProblem& problem, double from, double to);

SmileSchedule ScheduleOf(const OptionProblem& problem, const SmileGrid& grid);

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_SMILE_SWEEP_SMILE_SCHEDULE_H_
