#ifndef SERVER_STORE_JOB_TABLE_H_
#define SERVER_STORE_JOB_TABLE_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "kerneltd/v1/training.pb.h"
#include "server/store/database.h"

namespace kerneltd {

// The SQL of the job queue. The functions that write need a transaction. A job moves like this:
//
//   QUEUED  -> RUNNING     claimed, which starts a new attempt and counts a strike
//   RUNNING -> QUEUED      handed back, which forgives the strike; or its lease has lapsed
//   RUNNING -> SUCCEEDED   in the transaction that publishes its version
//   RUNNING -> FAILED      by its worker; or its lease has lapsed on the last strike
//   QUEUED, RUNNING -> CANCELLED
//
// A function that moves a job returns it as it now is, or nothing if it was not where it had to be.

inline constexpr int64_t kMaxStrikes = 3;

// Stored as these numbers.
enum class JobLength { kInstant = 0, kShort = 1, kMedium = 2, kLong = 3 };

// What the scheduler knows of a job.
struct JobDemand {
  JobLength length = JobLength::kShort;
  int64_t peak_bytes = 0;
  // Whether it must run alone, to show if it is what has been killing the server.
  bool suspect = false;
};

// One run of a job. A worker's writes take effect only while its attempt is the running one.
struct Attempt {
  int64_t job_id = 0;
  int64_t number = 0;

  friend auto operator<=>(const Attempt&, const Attempt&) = default;
};

struct JobRecord {
  // The latest.
  Attempt attempt;
  v1::Job job;

  bool ended() const {
    return job.state() != v1::JOB_STATE_QUEUED && job.state() != v1::JOB_STATE_RUNNING;
  }
};
using JobRecords = std::vector<JobRecord>;
using MaybeJob = absl::StatusOr<std::optional<JobRecord>>;

struct NewJob {
  absl::string_view model;
  uint32_t version = 0;
  absl::string_view request_id;
  absl::string_view request_digest;
  absl::string_view sealed_request;
  JobDemand demand;
};
// Nothing if another job has the request id.
MaybeJob InsertJob(Session& transaction, const NewJob& job);

// The job that has this request id. ALREADY_EXISTS if it was for another request.
MaybeJob FindRetriedJob(Session& session, absl::string_view request_id, absl::string_view digest);

// Leaves out those that do not exist.
absl::StatusOr<JobRecords> ReadJobs(Session& session, std::span<const int64_t> ids);
MaybeJob ReadJob(Session& session, int64_t id);

// Newest first. An empty model and an unspecified state match all.
absl::StatusOr<JobRecords> ListJobs(Session& session, absl::string_view model, v1::JobState state,
                                    int64_t before_id, int64_t limit);

absl::StatusOr<int64_t> CountQueuedJobs(Session& session);
absl::StatusOr<bool> QueueHoldsAtLeast(Session& session, int64_t count);

// Kept until the job ends. DATA_LOSS if it is damaged or gone.
absl::StatusOr<v1::TrainRequest> ReadRequest(Session& session, int64_t job_id);

struct QueuedJob {
  Attempt last_attempt;
  JobDemand demand;
};
// The oldest `count` jobs of each length, oldest first.
absl::StatusOr<std::vector<QueuedJob>> PeekQueue(Session& session, int64_t count);

// Fails if the job has run since `last` was seen, for its demand may then have changed.
MaybeJob ClaimJob(Session& transaction, Attempt last, absl::Duration lease);
absl::Status RenewLease(Session& transaction, Attempt attempt, absl::Duration lease,
                        const v1::Progress& progress);
MaybeJob HandJobBack(Session& transaction, Attempt attempt);

// `outcome` holds the final state, and the progress, summary and error to keep.
MaybeJob EndAttempt(Session& transaction, Attempt attempt, const v1::Job& outcome);

MaybeJob CancelJob(Session& transaction, int64_t id);
absl::StatusOr<JobRecords> CancelJobsOf(Session& transaction, absl::string_view model);

absl::StatusOr<bool> HasLapsedLease(Session& session);
// Requeues or fails the running jobs whose leases have lapsed, or with `all`, every running job.
absl::StatusOr<JobRecords> RecoverJobs(Session& transaction, bool all);

// Deletes up to `limit` jobs that ended more than `age` ago, and returns how many.
absl::StatusOr<int64_t> ExpireJobs(Session& transaction, absl::Duration age, int64_t limit);

// Fails unless the store takes writes, and changes nothing. Callers with the same `key`, which must
// be negative, wait for each other.
absl::Status ProbeWrite(Session& transaction, int64_t key);

v1::Job FailedOutcome(const absl::Status& error);

}  // namespace kerneltd

#endif  // SERVER_STORE_JOB_TABLE_H_
