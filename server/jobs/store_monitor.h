#ifndef SERVER_JOBS_STORE_MONITOR_H_
#define SERVER_JOBS_STORE_MONITOR_H_

#include <atomic>
#include <chrono>
#include <cstdint>

#include "server/store/database.h"
#include "server/threads/periodic_task.h"

namespace kerneltd {

// Tries a write now and then, so that a failing store shows even on an idle server, and counts the
// queue. It logs one line when the store fails, and one when it works again. Thread-safe.
class StoreMonitor {
 public:
  // `database` must outlive it.
  explicit StoreMonitor(Database& database);

  void Stop() { probes_.Stop(); }

  // False if the last write failed, or if a shared store is keeping this one waiting.
  bool store_works() const;
  int64_t queued_jobs() const { return queued_jobs_; }

 private:
  using Clock = std::chrono::steady_clock;

  void Probe();

  Database& database_;
  // Of this replica's own, so that it waits for no other.
  const int64_t probe_key_;
  std::atomic<bool> worked_ = true;
  // When the probe in progress becomes overdue.
  std::atomic<Clock::time_point> overdue_ = Clock::time_point::max();
  std::atomic<int64_t> queued_jobs_ = 0;
  PeriodicTask probes_;
};

}  // namespace kerneltd

#endif  // SERVER_JOBS_STORE_MONITOR_H_
