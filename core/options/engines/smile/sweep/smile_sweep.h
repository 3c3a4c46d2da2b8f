#ifndef CORE_OPTIONS_ENGINES_SMILE_SWEEP_SMILE_SWEEP_H_
#define CORE_OPTIONS_ENGINES_SMILE_SWEEP_SMILE_SWEEP_H_

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "core/options/engines/smile/sweep/smile_expectation.h"
#include "core/options/engines/smile/sweep/smile_nodes.h"
#include "core/options/engines/smile/sweep/smile_schedule.h"
#include "core/options/option_problem.h"

namespace kerneltd {

// The value of holding on at one time.
struct SmileHolding {
  std::shared_ptr<const SmileNodes> nodes;
  SmileValue value;
  double time = 0;
  // As in SmileSchedule.
  double first_step = 0;
  // The time of the first event after `time`.
  double next_event = 0;
};

// The value just before an event.
struct DatedValue {
  double time = 0;
  SmileValue value;
};

// One backward sweep of expected TD on one grid. Immutable. If it was Interrupted, its answers are
// safe to use but wrong. The problem must outlive it.
class SmileSweep {
 public:
  // With `keeps_dates`, a later time is a step or a few from a kept value.
  SmileSweep(const OptionProblem& problem, const SmileGrid& grid, bool keeps_dates);
  // From what an earlier one gave as holding() and dates().
  SmileSweep(const OptionProblem& problem, SmileHolding holding, std::vector<DatedValue> dates);

  const SmileGrid& grid() const { return holding_.nodes->grid(); }
  // At the grid's start.
  const SmileHolding& holding() const { return holding_; }
  // The kept values, latest first.
  std::span<const DatedValue> dates() const { return dates_; }
  // At any time from the start to before the expiry. A later time requires dates.
  SmileHolding HoldingAt(double time) const;
  SmileValue ThetaOf(const SmileHolding& holding) const {
    return expectation_.ThetaOf(holding.value, holding.time);
  }
  size_t bytes() const;

 private:
  // Takes the value just before an event back to `time`, keeping values on the way unless `kept` is
  // null.
  void SweepBack(size_t event, double time, SmileValue& value, std::vector<DatedValue>* kept) const;

  const Right right_;
  const SmileSchedule schedule_;
  SmileHolding holding_;
  const SmileExpectation expectation_;
  std::vector<DatedValue> dates_;
};

// The CPU time that a sweep is expected to take.
double SmileSweepSeconds(const OptionProblem& problem, const SmileGrid& grid);

}  // namespace kerneltd

#endif  // CORE_OPTIONS_ENGINES_SMILE_SWEEP_SMILE_SWEEP_H_
