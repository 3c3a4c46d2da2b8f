#ifndef SERVER_THREADS_SCHEDULER_H_
#define SERVER_THREADS_SCHEDULER_H_

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "core/support/executor.h"
#include "server/threads/thread_pool.h"

namespace kerneltd {

// Shares some cores among tasks of any length, shortest first and with preemption. A task's length
// is its estimate or the time that it has had, whichever is more, so a wrong estimate costs the
// others little. Some slices go to the task that has waited longest, so none starves.
//
// A task that has begun keeps a thread, and is paused when it next asks for its interruption. The
// one that displaces it does not wait for that. Thread-safe.
class Scheduler {
 public:
  // `executor` lends the cores that no other task wants. Call `interruption` every few milliseconds
  // from each thread at work: it returns when the task may go on, with an error if it should end.
  using Work = std::function<absl::Status(const Executor& executor,
                                          absl::FunctionRef<absl::Status()> interruption)>;

  struct Task {
    // On one core.
    double expected_seconds = 0;
    // An error once nobody wants the result. Asked from another thread, and never during or after
    // `finish`. It must not block or call the scheduler.
    std::function<absl::Status()> interruption;
    Work work;
    // Called once, and last: with the interruption if there was one, or else what `work` returned.
    std::function<void(const absl::Status&)> finish;
  };

  explicit Scheduler(int cores);
  ~Scheduler();

  // Waits until every task has finished and been destroyed. None may be submitted afterwards.
  void Stop();

  // Never blocks.
  void Submit(Task task);

  // For a network thread's work that cannot pause, such as parsing. If it is too short to hold up
  // other connections, `finish(work())` is called here and now.
  void RunOrSubmit(double seconds, auto interruption, auto work, auto finish) {
    constexpr double kMaxSecondsInPlace = 5e-4;
    if (seconds <= kMaxSecondsInPlace) return finish(work());
    Submit({seconds, interruption, [work](const auto&...) { return work(); }, finish});
  }

  // The tasks that are running, paused or yet to begin.
  size_t size() const;

 private:
  using Clock = std::chrono::steady_clock;
  struct Entry;

  // These need `mutex_`.
  void ChargeTime();
  // Decides which tasks run.
  void Assign();
  bool HasThreadFor(const Entry& entry) const;
  void Begin(std::unique_ptr<Entry> entry);
  void EndSlice();
  // Removes the waiting tasks that nobody wants, and begins the oldest of the others.
  std::vector<std::unique_ptr<Entry>> ReviewWaiting();

  void KeepTime();
  void Run(Entry& entry);
  absl::Status AwaitTurn(Entry& entry);

  const size_t cores_;
  mutable std::mutex mutex_;
  // By expected length, and then in order of arrival.
  std::multimap<double, std::unique_ptr<Entry>> waiting_;
  std::vector<std::unique_ptr<Entry>> begun_;
  uint64_t arrivals_ = 0;
  uint64_t slices_ = 0;
  Clock::time_point charged_until_;
  // Whether the timekeeper sleeps until it is woken, for want of tasks.
  bool idle_ = false;
  bool stopping_ = false;
  std::condition_variable woken_;
  std::optional<ThreadPool> pool_;
  std::thread timekeeper_;
};

}  // namespace kerneltd

#endif  // SERVER_THREADS_SCHEDULER_H_
