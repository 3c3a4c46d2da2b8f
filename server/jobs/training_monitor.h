#ifndef SERVER_JOBS_TRAINING_MONITOR_H_
#define SERVER_JOBS_TRAINING_MONITOR_H_

#include <atomic>
#include <chrono>
#include <mutex>
#include <optional>
#include <vector>

#include "core/solvers/training.h"
#include "kerneltd/v1/solver.pb.h"

namespace kerneltd {

// The clock, the learning curve and the stop button of one training run. Thread-safe.
class TrainingMonitor {
 public:
  static constexpr size_t kMaxCurvePoints = 64;

  // Starts the time again, which otherwise runs from construction.
  void StartClock() { start_ = Clock::now(); }

  // For TrainingContext::report. Near the time limit it says to finish, and soon after to cancel.
  Directive Report(const Progress& progress, std::optional<double> time_limit_seconds);

  void Cancel() { cancelled_ = true; }
  bool cancelled() const { return cancelled_; }

  // Whether the run was told to cancel for passing its time limit.
  bool overdue() const { return overdue_; }

  double seconds() const;
  v1::Progress latest() const;

  // Sets the time and the learning curve of a finished run, whose last point is the summary's.
  void Complete(v1::TrainingSummary& summary);

 private:
  using Clock = std::chrono::steady_clock;

  struct Point {
    Progress progress;
    double seconds = 0;
  };

  std::atomic<Clock::time_point> start_ = Clock::now();
  std::atomic<bool> cancelled_ = false;
  std::atomic<bool> overdue_ = false;

  mutable std::mutex mutex_;
  Point latest_;
  // In seconds. Set when the run is first told to finish.
  std::optional<double> cancel_at_;
  // Every `stride_`-th of the reports that brought news. The stride doubles when it is full.
  std::vector<Point> curve_;
  uint64_t news_count_ = 0;
  uint64_t stride_ = 1;
};

}  // namespace kerneltd

#endif  // SERVER_JOBS_TRAINING_MONITOR_H_
