#ifndef SERVER_THREADS_THREAD_POOL_H_
#define SERVER_THREADS_THREAD_POOL_H_

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/support/executor.h"

namespace kerneltd {

// Runs posted tasks in order, and lends its idle threads to ForEach. Thread-safe.
class ThreadPool final : public Executor {
 public:
  struct Options {
    int threads = 1;
    // Further threads for posted tasks, started when first needed. They never widen a ForEach.
    int spare_threads = 0;
    // If positive, the threads give way to others by this much, as with nice(1), for good.
    int niceness = 0;
  };

  explicit ThreadPool(const Options& options);
  // Runs the tasks already posted, and any that they post.
  ~ThreadPool() override;

  // Never blocks.
  void Post(std::function<void()> task);

  // Any thread may call it, also from within a task. Posted tasks come first: a helping thread
  // leaves between two indices when one needs its core.
  void ForEach(size_t count, absl::FunctionRef<void(size_t)> task) const override;

 private:
  struct Loop;

  void AddSpareThread();
  void Work();
  Loop* LoopToHelp() const;
  void Help(Loop& loop, std::unique_lock<std::mutex>& lock);

  const int width_;
  const size_t max_threads_;
  // As a value of nice(1). Absent if the threads keep their creator's priority.
  const std::optional<int> lowered_priority_;
  mutable std::mutex mutex_;
  mutable std::condition_variable work_arrived_;
  mutable std::condition_variable helper_left_;
  mutable std::vector<Loop*> loops_;
  std::deque<std::function<void()>> tasks_;
  int busy_ = 0;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace kerneltd

#endif  // SERVER_THREADS_THREAD_POOL_H_
