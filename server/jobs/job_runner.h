#ifndef SERVER_JOBS_JOB_RUNNER_H_
#define SERVER_JOBS_JOB_RUNNER_H_

#include <condition_variable>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "server/jobs/admission.h"
#include "server/jobs/backend_options.h"
#include "server/jobs/job_feed.h"
#include "server/jobs/training_job.h"
#include "server/store/database.h"
#include "server/store/model_cache.h"
#include "server/threads/periodic_task.h"
#include "server/threads/thread_pool.h"

namespace kerneltd {

// Claims queued jobs, trains them and stores their outcomes. Only the training is at low priority,
// and a worker is free again while the outcome of its last job waits for the disk. Thread-safe.
class JobRunner {
 public:
  // It looks at the queue when woken and at every `poll`. The references must outlive it.
  JobRunner(const BackendOptions& options, absl::Duration poll, Database& database,
            ModelCache& cache, JobFeed& feed);

  // There may be a new job in the queue.
  void Wake() { dispatcher_.Wake(); }

  // Stops the local runs of this job that `record` shows to be over, and gives `record` the latest
  // progress of one that is not.
  void Reconcile(JobRecord& record);

  absl::Status RenewLeases();

  // Claims no more and hands back what is still training. Must be called before destruction.
  void Stop();

  std::vector<int64_t> HeldJobs() const;
  double training_seconds() const;

 private:
  struct Run {
    JobRecord claim;
    JobDemand demand;
    TrainingMonitor monitor;
    // Guarded by the runner's mutex.
    bool training = true;
  };
  using Result = absl::StatusOr<TrainedModel>;

  void Dispatch();
  Admission CurrentAdmission() const;
  void Start(JobRecord claim, const JobDemand& demand);
  void Train(const std::shared_ptr<Run>& run);
  void Settle(Run& run, Result& result);
  absl::Status Record(const Run& run, Result& result);
  // False if the runner is stopping.
  bool PauseBeforeRetry();
  std::vector<std::shared_ptr<Run>> Runs() const;

  const BackendOptions options_;
  Database& database_;
  ModelCache& cache_;
  JobFeed& feed_;

  mutable std::mutex mutex_;
  std::condition_variable stopped_;
  std::map<Attempt, std::shared_ptr<Run>> runs_;
  double training_seconds_ = 0;
  bool stopping_ = false;

  // In this order: trainers post to the recorders, and both wake the dispatcher.
  PeriodicTask dispatcher_;
  ThreadPool recorders_;
  ThreadPool trainers_;
};

}  // namespace kerneltd

#endif  // SERVER_JOBS_JOB_RUNNER_H_
