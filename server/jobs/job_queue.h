#ifndef SERVER_JOBS_JOB_QUEUE_H_
#define SERVER_JOBS_JOB_QUEUE_H_

#include <memory>

#include "absl/status/statusor.h"
#include "kerneltd/v1/training.pb.h"
#include "server/jobs/host_options.h"
#include "server/jobs/job_observer.h"

namespace kerneltd {

class Database;
class JobFeed;
class JobRunner;
class ModelCache;
struct JobRecord;

// The calls of TrainingService, as training.proto describes them. They wait for the database, but
// never for a job. Thread-safe.
class JobQueue {
 public:
  // The references must outlive it.
  JobQueue(const HostOptions& options, Database& database, ModelCache& cache, JobFeed& feed,
           JobRunner& runner)
      : options_(options), database_(database), cache_(cache), feed_(feed), runner_(runner) {}

  absl::StatusOr<v1::Job> Submit(const v1::TrainRequest& request);
  absl::StatusOr<v1::Job> Get(const v1::JobRequest& request);
  absl::StatusOr<v1::Job> Cancel(const v1::JobRequest& request);
  absl::StatusOr<v1::ListJobsResponse> List(const v1::ListJobsRequest& request);

  // Shows `observer` the job now and as it changes, or fails it.
  void Watch(const v1::JobRequest& request, const std::shared_ptr<JobObserver>& observer);

  // Reads the jobs that are watched or run here, to pass on their progress and whatever other
  // replicas have done to them.
  absl::Status Poll();

 private:
  absl::StatusOr<JobRecord> Enqueue(const v1::TrainRequest& request, absl::string_view sealed,
                                    absl::string_view digest);
  absl::StatusOr<JobRecord> Read(int64_t id);
  // Squares a record from the database with what this process runs and serves.
  void Reconcile(JobRecord& record);

  const HostOptions& options_;
  Database& database_;
  ModelCache& cache_;
  JobFeed& feed_;
  JobRunner& runner_;
};

}  // namespace kerneltd

#endif  // SERVER_JOBS_JOB_QUEUE_H_
