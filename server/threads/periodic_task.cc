#include "server/threads/periodic_task.h"

namespace kerneltd {

void PeriodicTask::Start() {
  thread_ = std::thread([this] {
    std::unique_lock lock(mutex_);
    while (!stopping_) {
      woken_ = false;
      lock.unlock();
      task_();
      lock.lock();
      changed_.wait_for(lock, absl::ToChronoMicroseconds(pause_),
                        [this] { return woken_ || stopping_; });
    }
  });
}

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
