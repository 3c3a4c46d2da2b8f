#ifndef SERVER_JOBS_JOB_RUNNER_H_
#define SERVER_JOBS_JOB_RUNNER_H_

#include <condition_variable>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <vector>

#include "absl/functional/function_ref.h"
#include "server/jobs/admission.h"
#include "server/jobs/host_options.h"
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
  JobRunner(const HostOptions& options, absl::Duration poll, Database& database, ModelCache& cache,
            JobFeed& feed);

  // Stores and announces the job that `insert` queues in a transaction, and returns it as queued.
  // If no job is ahead of it and there is room, that transaction claims it too, and it starts from
  // `plan` at once.
  absl::StatusOr<JobRecord> Accept(JobPlan plan,
                                   absl::FunctionRef<absl::StatusOr<JobRecord>(Session&)> insert);

  // There may be a new job in the queue.
  void Wake();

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
    // Absent if the request has to be read from the store.
    std::optional<JobPlan> plan;
    TrainingMonitor monitor;
    // Guarded by the runner's mutex.
    bool training = true;
  };
  using Result = absl::StatusOr<TrainedModel>;

  bool HoldPlace(const std::shared_ptr<Run>& run);
  void ReleasePlace(const std::shared_ptr<Run>& run);
  void Dispatch();
  std::vector<QueuedJob> Peek();
  // For when a slot or memory has come free.
  void DispatchIfQueued();
  Admission CurrentAdmission() const;
  // The same, with the mutex held.
  Admission AdmissionOfRuns() const;
  void Start(const std::shared_ptr<Run>& run);
  absl::StatusOr<JobPlan> TakePlan(Run& run);
  void Train(const std::shared_ptr<Run>& run);
  void Settle(Run& run, Result& result);
  absl::Status Record(const Run& run, Result& result);
  // False if the runner is stopping.
  bool PauseBeforeRetry();
  std::vector<std::shared_ptr<Run>> Runs() const;

  const HostOptions options_;
  Database& database_;
  ModelCache& cache_;
  JobFeed& feed_;

  mutable std::mutex mutex_;
  // Signalled when stopping begins, and when a place is given up after that.
  std::condition_variable stop_advanced_;
  std::map<Attempt, std::shared_ptr<Run>> runs_;
  // Runs that hold a place while the transaction that stores and claims them goes on.
  std::set<std::shared_ptr<Run>> arriving_;
  // As far as we know the queue is empty while these are equal: the calls of Wake, and their number
  // just before the last look at the queue, if that found nothing.
  int64_t wakes_ = 0;
  std::optional<int64_t> wakes_when_empty_;
  double training_seconds_ = 0;
  bool stopping_ = false;

  // In this order: trainers post to the recorders, and both wake the dispatcher.
  PeriodicTask dispatcher_;
  ThreadPool recorders_;
  ThreadPool trainers_;
};

}  // namespace kerneltd

#endif  // SERVER_JOBS_JOB_RUNNER_H_
