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

JobRunner::JobRunner(const HostOptions& options, absl::Duration poll, Database& database,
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

absl::StatusOr<JobRecord> JobRunner::Accept(
    JobPlan plan, absl::FunctionRef<absl::StatusOr<JobRecord>(Session&)> insert) {
  const auto run = std::make_shared<Run>();
  run->demand = plan.demand;
  run->plan = std::move(plan);
  const bool has_place = HoldPlace(run);
  // Only a place counts against the memory budget.
  if (!has_place) run->plan.reset();
  JobRecord queued;
  std::optional<JobRecord> claim;
  const absl::Status stored = database_.TransactIfRoom([&](Session& transaction) {
    KTD_ASSIGN_OR_RETURN(queued, insert(transaction));
    if (!has_place) return absl::OkStatus();
    KTD_ASSIGN_OR_RETURN(claim, ClaimJob(transaction, queued.attempt, options_.lease));
    return absl::OkStatus();
  });
  if (stored.ok()) feed_.Announce(JobFeed::Event::kSubmitted, queued);
  if (stored.ok() && claim) {
    run->claim = *std::move(claim);
    Start(run);
    return queued;
  }
  // After an error the job may have been stored all the same. Any claim of it lapses.
  ReleasePlace(run);
  Wake();
  KTD_RETURN_IF_ERROR(stored);
  return queued;
}

// The dispatcher claims only from a queue that is not empty, so the two never fill one slot twice.
bool JobRunner::HoldPlace(const std::shared_ptr<Run>& run) {
  const std::lock_guard lock(mutex_);
  if (stopping_ || wakes_when_empty_ != wakes_) return false;
  return AdmissionOfRuns().Offer(run->demand) && arriving_.insert(run).second;
}

void JobRunner::ReleasePlace(const std::shared_ptr<Run>& run) {
  const std::lock_guard lock(mutex_);
  arriving_.erase(run);
  if (stopping_) stop_advanced_.notify_all();
}

void JobRunner::Wake() {
  {
    const std::lock_guard lock(mutex_);
    ++wakes_;
  }
  dispatcher_.Wake();
}

// After an error the next poll tries again, and a claim that was made after all lapses.
void JobRunner::Dispatch() {
  const Admission before = CurrentAdmission();
  if (!before.HasSlot(JobLength::kInstant) && !before.HasSlot(JobLength::kShort)) return;
  const std::vector<QueuedJob> queued = Peek();
  Admission trial = CurrentAdmission();
  if (std::ranges::none_of(queued, [&](const auto& job) { return trial.Offer(job.demand); })) {
    return;
  }
  std::vector<std::shared_ptr<Run>> runs;
  const absl::Status claimed = database_.TransactLazily([&](Session& transaction) {
    runs.clear();
    Admission admission = CurrentAdmission();
    for (const QueuedJob& job : queued) {
      if (!admission.Offer(job.demand)) continue;
      KTD_ASSIGN_OR_RETURN(auto claim, ClaimJob(transaction, job.last_attempt, options_.lease));
      if (!claim) continue;
      admission.Hold(job.demand, /*training=*/true);
      Run& run = *runs.emplace_back(std::make_shared<Run>());
      run.claim = *std::move(claim);
      run.demand = job.demand;
    }
    return absl::OkStatus();
  });
  if (!claimed.ok()) return;
  for (const std::shared_ptr<Run>& run : runs) Start(run);
}

std::vector<QueuedJob> JobRunner::Peek() {
  std::unique_lock lock(mutex_);
  const int64_t wakes = wakes_;
  lock.unlock();
  // More than we can take, since other replicas may claim the oldest first.
  auto queued = PeekQueue(database_, options_.workers + kMaxInstantJobs);
  lock.lock();
  wakes_when_empty_ = queued.ok() && queued->empty() ? std::optional(wakes) : std::nullopt;
  return std::move(queued).value_or(std::vector<QueuedJob>());
}

void JobRunner::DispatchIfQueued() {
  std::unique_lock lock(mutex_);
  if (wakes_when_empty_ == wakes_) return;
  lock.unlock();
  dispatcher_.Wake();
}

Admission JobRunner::CurrentAdmission() const {
  const std::lock_guard lock(mutex_);
  return AdmissionOfRuns();
}

Admission JobRunner::AdmissionOfRuns() const {
  Admission admission(options_.workers, options_.memory_budget_bytes);
  for (const std::shared_ptr<Run>& run : arriving_) admission.Hold(run->demand, /*training=*/true);
  for (const auto& [attempt, run] : runs_) {
    // A job that outlasts its estimate must not keep the slot for shorter ones.
    JobDemand demand = run->demand;
    const JobLength so_far = LengthOf(run->monitor.seconds());
    if (so_far > JobLength::kShort) demand.length = std::max(demand.length, so_far);
    admission.Hold(demand, run->training);
  }
  return admission;
}

void JobRunner::Start(const std::shared_ptr<Run>& run) {
  {
    const std::lock_guard lock(mutex_);
    runs_[run->claim.attempt] = run;
    arriving_.erase(run);
    if (stopping_) stop_advanced_.notify_all();
  }
  feed_.Announce(JobFeed::Event::kStarted, run->claim);
  trainers_.Post([this, run] { Train(run); });
}

// A job from the queue is planned again, since another replica or release may have accepted it.
absl::StatusOr<JobPlan> JobRunner::TakePlan(Run& run) {
  if (run.plan) return *std::exchange(run.plan, std::nullopt);
  absl::StatusOr<v1::TrainRequest> request;
  do {
    request = ReadRequest(database_, run.claim.attempt.job_id);
  } while (absl::IsUnavailable(request.status()) && PauseBeforeRetry());
  KTD_RETURN_IF_ERROR(request.status());
  return PlanJob(*request, options_.memory_budget_bytes);
}

void JobRunner::Train(const std::shared_ptr<Run>& run) {
  absl::StatusOr<JobPlan> plan = TakePlan(*run);
  run->monitor.StartClock();
  const auto result = std::make_shared<Result>(
      plan.ok() ? TrainJob(*std::move(plan), run->claim.job.version(), trainers_, run->monitor)
                : plan.status());
  {
    const std::lock_guard lock(mutex_);
    run->training = false;
    training_seconds_ += run->monitor.seconds();
  }
  DispatchIfQueued();
  recorders_.Post([this, run, result] {
    Settle(*run, *result);
    {
      const std::lock_guard lock(mutex_);
      runs_.erase(run->claim.attempt);
    }
    DispatchIfQueued();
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
  return !stop_advanced_.wait_for(lock, kRetryPause, [this] { return stopping_; });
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
    std::unique_lock lock(mutex_);
    stopping_ = true;
    stop_advanced_.wait(lock, [this] { return arriving_.empty(); });
    for (const auto& [attempt, run] : runs_) {
      if (!run->training) continue;
      run->monitor.Cancel();
      unfinished.push_back(attempt);
    }
  }
  stop_advanced_.notify_all();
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
