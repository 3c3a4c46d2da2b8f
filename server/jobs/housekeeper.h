#ifndef SERVER_JOBS_HOUSEKEEPER_H_
#define SERVER_JOBS_HOUSEKEEPER_H_

#include <atomic>
#include <chrono>
#include <cstdint>

#include "server/jobs/backend_options.h"
#include "server/jobs/job_feed.h"
#include "server/jobs/job_runner.h"
#include "server/store/database.h"
#include "server/threads/periodic_task.h"

namespace kerneltd {

// Puts running jobs back in the queue, or fails them: those whose leases have lapsed, or `all`.
absl::Status RecoverLostJobs(Database& database, JobFeed& feed, bool all);

// Renews this server's leases, takes back the lapsed ones of any server, and expires ended jobs.
// Every replica does all three, so none is special. Thread-safe.
class Housekeeper {
 public:
  // The references must outlive it.
  Housekeeper(const BackendOptions& options, Database& database, JobFeed& feed, JobRunner& runner);

  void Stop();

  // False if the last round of leases failed, or if a shared store is keeping this one waiting.
  bool store_reachable() const;
  int64_t queued_jobs() const { return queued_jobs_; }

 private:
  using Clock = std::chrono::steady_clock;

  void KeepLeasesAndNoteHealth();
  absl::Status KeepLeases();
  void Expire();

  const BackendOptions& options_;
  Database& database_;
  JobFeed& feed_;
  JobRunner& runner_;

  std::atomic<bool> store_reachable_ = true;
  // When the round in progress becomes overdue.
  std::atomic<Clock::time_point> overdue_ = Clock::time_point::max();
  std::atomic<int64_t> queued_jobs_ = 0;
  Clock::time_point last_renewal_ = Clock::now();
  Clock::time_point in_touch_since_ = Clock::now();

  PeriodicTask leases_;
  PeriodicTask expiry_;
};

}  // namespace kerneltd

#endif  // SERVER_JOBS_HOUSEKEEPER_H_
