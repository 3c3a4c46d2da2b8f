#ifndef CORE_MARKOV_LATTICE_METER_H_
#define CORE_MARKOV_LATTICE_METER_H_

#include <cstddef>
#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "core/solvers/progress_monitor.h"
#include "core/solvers/training.h"
#include "core/support/interval.h"

namespace kerneltd::lattice {

// Counts a run's work, in roughly the nanoseconds that it takes one core, so that where it stops
// depends on no clock. It also reports and obeys, as a ProgressMonitor does. Use it on one thread.
class Meter {
 public:
  // Progress is shown against `expected_work`, and iterations settle after `patience`. `context`
  // must outlive this.
  Meter(const TrainingContext& context, double expected_work, double patience);
  Meter(const Meter&) = delete;

  // Counts work that is about to be done. Fails as ProgressMonitor::Check does, or with
  // RESOURCE_EXHAUSTED if it would pass the limit.
  absl::Status Spend(double work);
  // Spends `work`, and then runs tasks that share it, on other threads too if that is worthwhile.
  absl::Status ForEach(size_t count, double work, absl::FunctionRef<absl::Status(size_t)> task);

  double work() const { return work_; }
  void set_limit(double limit) { limit_ = limit; }

  // Transitions: outcomes of the noise, and pairs of a node and an action.
  void CountSamples(uint64_t samples) { progress_.samples += samples; }
  uint64_t samples() const { return progress_.samples; }
  void set_error_estimate(double error) { progress_.error_estimate = error; }

  // Whether an iteration should settle for what it has.
  bool should_finish() const { return monitor_.out_of_time() || work_ > patience_; }
  ProgressMonitor& monitor() { return monitor_; }

 private:
  const double expected_work_;
  const double patience_;
  double work_ = 0;
  double reported_work_ = -kInfinity;
  double limit_ = kInfinity;
  Progress progress_;
  const TrainingContext context_;
  ProgressMonitor monitor_;
};

}  // namespace kerneltd::lattice

#endif  // CORE_MARKOV_LATTICE_METER_H_
