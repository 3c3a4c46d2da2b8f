#ifndef SERVER_THREADS_PERIODIC_TASK_H_
#define SERVER_THREADS_PERIODIC_TASK_H_

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>

#include "absl/time/time.h"

namespace kerneltd {

// Runs a task on a thread of its own: when started, and then `pause` after each run has ended.
class PeriodicTask {
 public:
  PeriodicTask(absl::Duration pause, std::function<void()> task)
      : pause_(pause), task_(std::move(task)) {}
  ~PeriodicTask() { Stop(); }

  // Separate from construction, so that the owner is whole before the task first runs.
  void Start();
  // Cuts the current or the next pause short. Thread-safe.
  void Wake();
  // Waits for a run in progress. No other follows.
  void Stop();

 private:
  const absl::Duration pause_;
  const std::function<void()> task_;
  std::mutex mutex_;
  std::condition_variable changed_;
  bool woken_ = false;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace kerneltd

#endif  // SERVER_THREADS_PERIODIC_TASK_H_
