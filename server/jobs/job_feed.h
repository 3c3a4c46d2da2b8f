#ifndef SERVER_JOBS_JOB_FEED_H_
#define SERVER_JOBS_JOB_FEED_H_

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <tuple>
#include <vector>

#include "absl/strings/string_view.h"
#include "server/jobs/job_observer.h"
#include "server/store/job_table.h"

namespace kerneltd {

// Tells the log, the counters and the observers what becomes of jobs. Thread-safe.
class JobFeed {
 public:
  enum class Event { kSubmitted, kStarted, kEnded, kHandedBack, kRecovered };

  struct Counts {
    uint64_t submitted = 0;
    uint64_t succeeded = 0;
    uint64_t failed = 0;
    uint64_t cancelled = 0;
    uint64_t recovered = 0;
  };

  // For a transition that this process has committed.
  void Announce(Event event, const JobRecord& record);

  // For a job as it was seen, perhaps a while ago. Observers that know better skip it.
  void Show(const JobRecord& record);

  // Refused after Close, or past the limit on observers.
  absl::Status Add(int64_t job_id, std::shared_ptr<JobObserver> observer);
  // Fails and drops one observer of a job, or with null, all of them.
  void Fail(int64_t job_id, const JobObserver* observer, const absl::Status& error);
  // Fails every observer with UNAVAILABLE.
  void Close();

  // Up to `limit` of the observed jobs, going on from where the last call stopped. Drops the
  // abandoned observers that it passes.
  std::vector<int64_t> NextObservedJobs(size_t limit);

  Counts counts() const;

 private:
  // Orders the sightings of one job.
  using Stage = std::tuple<bool, int64_t, bool, double>;
  struct Subscription {
    std::shared_ptr<JobObserver> observer;
    Stage shown{false, -1, false, 0};
  };

  void Count(Event event, v1::JobState state);

  mutable std::mutex mutex_;
  std::multimap<int64_t, Subscription> subscriptions_;
  int64_t next_to_poll_ = 0;
  bool closed_ = false;
  Counts counts_;
};

}  // namespace kerneltd

#endif  // SERVER_JOBS_JOB_FEED_H_
