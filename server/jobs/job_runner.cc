#include "server/jobs/job_runner.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "core/support/status_macros.h"
#include "server/store/model_table.h"

namespace kerneltd {
namespace {

// Outcomes that are recorded at once can share a commit.
constexpr int kRecorderThreads = 8;
constexpr std::chrono::milliseconds kRetryPause(200);
// A model that a working store refuses this often will not fit later either.
constexpr int kMaxRefusals = 3;

MaybeJob Publish(Session& transaction, Attempt attempt, const v1::Progress& progress,
                 TrainedModel& trained) {
  v1::Model& description = trained.stored->description;
  description.clear_create_time();
  v1::Job outcome;
  outcome.set_state(v1::JOB_STATE_SUCCEEDED);
  *outcome.mutable_progress() = progress;
  *outcome.mutable_summary() = description.summary();
  KTD_RETURN_IF_ERROR(LockName(transaction, description.name()));
  KTD_ASSIGN_OR_RETURN(std::optional<JobRecord> ended, EndAttempt(transaction, attempt, outcome));
  if (ended) KTD_RETURN_IF_ERROR(InsertVersion(transaction, description, trained.file));
  return ended;
}

}  // namespace

JobRunner::JobRunner(const BackendOptions& options, absl::Duration poll, Database& database,
                     ModelCache& cache, JobFeed& feed)
    : options_(options),
      database_(database),
      cache_(cache),
      feed_(feed),
      dispatcher_(poll, [this] { Dispatch(); }),
      recorders_({.threads = kRecorderThreads}),
      trainers_({.threads = options.workers,
                 .spare_threads = kSpareThreads,
                 .niceness = options.training_niceness}) {
  dispatcher_.Start();
}

// After an error the next poll tries again, and a claim that was made after all lapses.
void JobRunner::Dispatch() {
  const Admission before = CurrentAdmission();
  if (!before.HasSlot(JobLength::kInstant) && !before.HasSlot(JobLength::kShort)) return;
  // More than we can take, since other replicas may claim the oldest first.
  const auto queued = PeekQueue(database_, options_.workers + kMaxInstantJobs);
  if (!queued.ok()) return;
  Admission trial = before;
  if (std::ranges::none_of(*queued, [&](const auto& job) { return trial.Offer(job.demand); })) {
    return;
  }
  std::vector<std::pair<JobRecord, JobDemand>> claims;
  const absl::Status claimed = database_.TransactLazily([&](Session& transaction) {
    claims.clear();
    Admission admission = CurrentAdmission();
    for (const QueuedJob& job : *queued) {
      if (!admission.Offer(job.demand)) continue;
      KTD_ASSIGN_OR_RETURN(auto claim, ClaimJob(transaction, job, options_.lease));
      if (!claim) continue;
      admission.Hold(job.demand, /*training=*/true);
      claims.emplace_back(*std::move(claim), job.demand);
    }
    return absl::OkStatus();
  });
  if (!claimed.ok()) return;
  for (auto& [claim, demand] : claims) Start(std::move(claim), demand);
}

Admission JobRunner::CurrentAdmission() const {
  Admission admission(options_.workers, options_.memory_budget_bytes);
  const std::lock_guard lock(mutex_);
  for (const auto& [attempt, run] : runs_) {
    // A job that outlasts its estimate must not keep the slot for shorter ones.
    JobDemand demand = run->demand;
    const JobLength so_far = LengthOf(run->monitor.seconds());
    if (so_far > JobLength::kShort) demand.length = std::max(demand.length, so_far);
    admission.Hold(demand, run->training);
  }
  return admission;
}

void JobRunner::Start(JobRecord claim, const JobDemand& demand) {
  const auto run = std::make_shared<Run>();
  run->claim = std::move(claim);
  run->demand = demand;
  {
    const std::lock_guard lock(mutex_);
    runs_[run->claim.attempt] = run;
  }
  feed_.Announce(JobFeed::Event::kStarted, run->claim);
  trainers_.Post([this, run] { Train(run); });
}

void JobRunner::Train(const std::shared_ptr<Run>& run) {
  absl::StatusOr<v1::TrainRequest> request;
  do {
    request = ReadRequest(database_, run->claim.attempt.job_id);
  } while (absl::IsUnavailable(request.status()) && PauseBeforeRetry());
  run->monitor.StartClock();
  const auto result = std::make_shared<Result>(
      request.ok() ? TrainJob(*std::move(request), run->claim.job.version(),
                              options_.memory_budget_bytes, trainers_, run->monitor)
                   : request.status());
  {
    const std::lock_guard lock(mutex_);
    run->training = false;
    training_seconds_ += run->monitor.seconds();
  }
  Wake();
  recorders_.Post([this, run, result] {
    Settle(*run, *result);
    {
      const std::lock_guard lock(mutex_);
      runs_.erase(run->claim.attempt);
    }
    Wake();
  });
}

// Waits out a database that is down, since the lease is still ours if nobody could take it.
void JobRunner::Settle(Run& run, Result& result) {
  int refusals = 0;
  while (!run.monitor.cancelled()) {
    const absl::Status recorded = Record(run, result);
    if (recorded.ok()) return;
    if (result.ok() && RenewLeases().ok() && ++refusals == kMaxRefusals) result = recorded;
    if (!PauseBeforeRetry()) return;
  }
}

absl::Status JobRunner::Record(const Run& run, Result& result) {
  const Attempt attempt = run.claim.attempt;
  const v1::Progress progress = run.monitor.latest();
  std::optional<JobRecord> ended;
  const auto publish = [&](Session& transaction) {
    KTD_ASSIGN_OR_RETURN(ended, Publish(transaction, attempt, progress, *result));
    return absl::OkStatus();
  };
  const auto fail = [&](Session& transaction) {
    v1::Job outcome = FailedOutcome(result.status());
    *outcome.mutable_progress() = progress;
    KTD_ASSIGN_OR_RETURN(ended, EndAttempt(transaction, attempt, outcome));
    return absl::OkStatus();
  };
  KTD_RETURN_IF_ERROR(result.ok() ? database_.TransactIfRoom(publish) : database_.Transact(fail));
  if (!ended) return absl::OkStatus();
  if (result.ok()) cache_.Published(result->stored);
  feed_.Announce(JobFeed::Event::kEnded, *ended);
  return absl::OkStatus();
}

bool JobRunner::PauseBeforeRetry() {
  std::unique_lock lock(mutex_);
  return !stopped_.wait_for(lock, kRetryPause, [this] { return stopping_; });
}

void JobRunner::Reconcile(JobRecord& record) {
  const std::lock_guard lock(mutex_);
  const auto last = runs_.upper_bound(record.attempt);
  for (auto entry = runs_.lower_bound({record.attempt.job_id, 0}); entry != last; ++entry) {
    TrainingMonitor& monitor = entry->second->monitor;
    if (entry->first == record.attempt && record.job.state() == v1::JOB_STATE_RUNNING) {
      *record.job.mutable_progress() = monitor.latest();
    } else {
      monitor.Cancel();
    }
  }
}

absl::Status JobRunner::RenewLeases() {
  if (Runs().empty()) return absl::OkStatus();
  return database_.TransactPromptly([&](Session& transaction) {
    for (const auto& run : Runs()) {
      KTD_RETURN_IF_ERROR(
          RenewLease(transaction, run->claim.attempt, options_.lease, run->monitor.latest()));
    }
    return absl::OkStatus();
  });
}

void JobRunner::Stop() {
  dispatcher_.Stop();
  std::vector<Attempt> unfinished;
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
    for (const auto& [attempt, run] : runs_) {
      if (!run->training) continue;
      run->monitor.Cancel();
      unfinished.push_back(attempt);
    }
  }
  stopped_.notify_all();
  if (unfinished.empty()) return;
  // Without a database the leases lapse instead.
  JobRecords returned;
  const absl::Status status = database_.Transact([&](Session& transaction) {
    returned.clear();
    for (const Attempt attempt : unfinished) {
      KTD_ASSIGN_OR_RETURN(auto record, HandJobBack(transaction, attempt));
      if (record) returned.push_back(*std::move(record));
    }
    return absl::OkStatus();
  });
  if (!status.ok()) return;
  for (const JobRecord& record : returned) feed_.Announce(JobFeed::Event::kHandedBack, record);
}

std::vector<std::shared_ptr<JobRunner::Run>> JobRunner::Runs() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<Run>> runs;
  for (const auto& [attempt, run] : runs_) runs.push_back(run);
  return runs;
}

std::vector<int64_t> JobRunner::HeldJobs() const {
  std::vector<int64_t> ids;
  for (const auto& run : Runs()) ids.push_back(run->claim.attempt.job_id);
  return ids;
}

double JobRunner::training_seconds() const {
  const std::lock_guard lock(mutex_);
  return training_seconds_;
}

}  // namespace kerneltd
