#ifndef SERVER_JOBS_HOST_OPTIONS_H_
#define SERVER_JOBS_HOST_OPTIONS_H_

#include <cstdint>
#include <string>

#include "absl/time/time.h"

namespace kerneltd {

struct HostOptions {
  // A directory for SQLite, created if need be, or a postgresql:// URL. It may hold a password.
  std::string store;
  // The cores to train on. With none, jobs are accepted and left to other replicas.
  int workers = 1;
  // How far training gives way to queries, from 0 to 19 as with nice(1).
  int training_niceness = 10;
  int64_t max_queued_jobs = 10'000;
  uint64_t cache_bytes = uint64_t{1} << 30;
  // For the estimated memory of all the jobs that run at once.
  uint64_t memory_budget_bytes = uint64_t{4} << 30;
  // How long a job is kept after it has ended.
  absl::Duration job_expiry = absl::Hours(7 * 24);
  // How long a running job's server may stay silent before another takes the job over.
  absl::Duration lease = absl::Seconds(10);
};

}  // namespace kerneltd

#endif  // SERVER_JOBS_HOST_OPTIONS_H_
