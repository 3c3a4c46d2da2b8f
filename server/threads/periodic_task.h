#ifndef SERVER_THREADS_PERIODIC_TASK_H_
#define SERVER_THREADS_PERIODIC_TASK_H_

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "absl/time/time.h"

namespace kerneltd {

// Runs a task on a thread of its own: at once, and then `pause` after each run has ended.
class PeriodicTask {
 public:
  PeriodicTask(absl::Duration pause, std::function<void()> task);
  ~PeriodicTask() { Stop(); }

  // Cuts the current or the next pause short. Thread-safe.
  void Wake();
  // Waits for a run in progress. No other follows.
  void Stop();

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  bool woken_ = false;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace kerneltd

#endif  // SERVER_THREADS_PERIODIC_TASK_H_
