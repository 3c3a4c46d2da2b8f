#include "server/threads/periodic_task.h"

#include <utility>

namespace kerneltd {

PeriodicTask::PeriodicTask(absl::Duration pause, std::function<void()> task)
    : thread_([this, pause, task = std::move(task)] {
        std::unique_lock lock(mutex_);
        while (!stopping_) {
          woken_ = false;
          lock.unlock();
          task();
          lock.lock();
          changed_.wait_for(lock, absl::ToChronoMicroseconds(pause),
                            [this] { return woken_ || stopping_; });
        }
      }) {}

void PeriodicTask::Wake() {
  {
    const std::lock_guard lock(mutex_);
    woken_ = true;
  }
  changed_.notify_one();
}

void PeriodicTask::Stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_one();
  if (thread_.joinable()) thread_.join();
}

}  // namespace kerneltd
