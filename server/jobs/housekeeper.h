#ifndef SERVER_JOBS_HOUSEKEEPER_H_
#define SERVER_JOBS_HOUSEKEEPER_H_

#include <chrono>

#include "server/jobs/host_options.h"
#include "server/jobs/job_feed.h"
#include "server/jobs/job_runner.h"
#include "server/jobs/store_monitor.h"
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
  Housekeeper(const HostOptions& options, Database& database, JobFeed& feed, JobRunner& runner,
              const StoreMonitor& monitor);

  void Stop();

 private:
  using Clock = std::chrono::steady_clock;

  absl::Status KeepLeases();
  void Expire();

  const HostOptions& options_;
  Database& database_;
  JobFeed& feed_;
  JobRunner& runner_;
  const StoreMonitor& monitor_;

  Clock::time_point last_renewal_ = Clock::now();
  Clock::time_point in_touch_since_ = Clock::now();

  PeriodicTask leases_;
  PeriodicTask expiry_;
};

}  // namespace kerneltd

#endif  // SERVER_JOBS_HOUSEKEEPER_H_
