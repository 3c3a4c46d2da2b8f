#include "server/threads/thread_pool.h"

#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <system_error>
#include <utility>

namespace kerneltd {
namespace {

// Linux keeps both settings per thread. A batch thread never preempts another on waking.
void LowerPriority(int priority) {
  const sched_param no_priority{};
  pthread_setschedparam(pthread_self(), SCHED_BATCH, &no_priority);
  setpriority(PRIO_PROCESS, gettid(), priority);
}

std::optional<int> LoweredPriority(int niceness) {
  if (niceness <= 0) return std::nullopt;
  return getpriority(PRIO_PROCESS, gettid()) + niceness;
}

}  // namespace

struct ThreadPool::Loop {
  const size_t count;
  const absl::FunctionRef<void(size_t)> task;
  std::atomic<size_t> next = 0;
  // Asks the helpers to see whether the pool needs them elsewhere.
  std::atomic<bool> recalled = false;
  int helpers = 0;

  bool RunOne() {
    const size_t index = next.fetch_add(1, std::memory_order_relaxed);
    if (index < count) task(index);
    return index < count;
  }
};

ThreadPool::ThreadPool(const Options& options)
    : width_(options.threads),
      max_threads_(options.threads + options.spare_threads),
      lowered_priority_(LoweredPriority(options.niceness)) {
  for (int thread = 0; thread < width_; ++thread) threads_.emplace_back(&ThreadPool::Work, this);
}

ThreadPool::~ThreadPool() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  work_arrived_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void ThreadPool::Post(std::function<void()> task) {
  {
    const std::lock_guard lock(mutex_);
    tasks_.push_back(std::move(task));
    for (Loop* loop : loops_) loop->recalled = true;
    if (busy_ + tasks_.size() > threads_.size()) AddSpareThread();
  }
  work_arrived_.notify_one();
}

void ThreadPool::AddSpareThread() {
  if (threads_.size() == max_threads_ || stopping_) return;
  try {
    threads_.emplace_back(&ThreadPool::Work, this);
  } catch (const std::system_error&) {
    // The system has no more to give, so the task waits for one of those that there are.
  }
}

void ThreadPool::ForEach(size_t count, absl::FunctionRef<void(size_t)> task) const {
  if (count <= 1 || width_ <= 1) return Executor::ForEach(count, task);
  Loop loop{count, task};
  std::unique_lock lock(mutex_);
  loops_.push_back(&loop);
  const bool has_room = busy_ < width_;
  lock.unlock();
  if (has_room) work_arrived_.notify_one();
  while (loop.RunOne()) {
  }
  lock.lock();
  std::erase(loops_, &loop);
  helper_left_.wait(lock, [&] { return loop.helpers == 0; });
}

void ThreadPool::Work() {
  if (lowered_priority_) LowerPriority(*lowered_priority_);
  std::unique_lock lock(mutex_);
  while (true) {
    if (!tasks_.empty()) {
      std::function<void()> task = std::move(tasks_.front());
      tasks_.pop_front();
      ++busy_;
      lock.unlock();
      task();
      task = nullptr;
      lock.lock();
      --busy_;
    } else if (Loop* loop = LoopToHelp()) {
      Help(*loop, lock);
    } else if (stopping_) {
      return;
    } else {
      work_arrived_.wait(lock);
    }
  }
}

ThreadPool::Loop* ThreadPool::LoopToHelp() const {
  if (busy_ >= width_) return nullptr;
  const auto unfinished =
      std::ranges::find_if(loops_, [](const Loop* loop) { return loop->next < loop->count; });
  return unfinished == loops_.end() ? nullptr : *unfinished;
}

void ThreadPool::Help(Loop& loop, std::unique_lock<std::mutex>& lock) {
  ++busy_;
  ++loop.helpers;
  loop.recalled = false;
  // Each helper wakes the next, so that a short loop does not pay for waking them all.
  const bool has_room = busy_ < width_;
  lock.unlock();
  if (has_room) work_arrived_.notify_one();
  while (!loop.recalled && loop.RunOne()) {
  }
  lock.lock();
  --busy_;
  if (--loop.helpers == 0) helper_left_.notify_all();
}

}  // namespace kerneltd
