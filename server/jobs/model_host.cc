#include "server/jobs/model_host.h"

#include <mutex>
#include <utility>

#include "core/support/status_macros.h"
#include "server/jobs/housekeeper.h"
#include "server/jobs/job_queue.h"
#include "server/jobs/job_runner.h"
#include "server/jobs/model_catalog.h"
#include "server/jobs/store_monitor.h"
#include "server/messages/invalid_field.h"

namespace kerneltd {
namespace {

// A cancel on another replica must stop its job within 100 ms. Without jobs there is no poll.
constexpr absl::Duration kJobPoll = absl::Milliseconds(40);
// A change passes two of these on its way to another replica, where it must show within 200 ms.
constexpr absl::Duration kNotificationPause = absl::Milliseconds(20);
// We hear of new jobs and versions as they come. This poll only picks up after a failure.
constexpr absl::Duration kFallbackPoll = absl::Seconds(1);
// A stalled replica's locks are gone well before its default leases lapse.
constexpr absl::Duration kStallLimit = absl::Seconds(5);
constexpr absl::Duration kShutdownGrace = absl::Seconds(2);

constexpr int kMaxWorkers = 1024;
constexpr int kMaxNiceness = 19;

absl::Status CheckOptions(const HostOptions& options) {
  if (options.workers < 0 || options.workers > kMaxWorkers) {
    return InvalidField("workers", options.workers, "must be from 0 to ", kMaxWorkers);
  }
  if (options.training_niceness < 0 || options.training_niceness > kMaxNiceness) {
    return InvalidField("training_niceness", options.training_niceness, "must be from 0 to ",
                        kMaxNiceness);
  }
  if (options.max_queued_jobs < 1) {
    return InvalidField("max_queued_jobs", options.max_queued_jobs, "must be at least 1");
  }
  if (options.memory_budget_bytes == 0 || !std::in_range<int64_t>(options.memory_budget_bytes)) {
    return InvalidField("memory_budget_bytes", options.memory_budget_bytes,
                        "must be positive and below 2^63");
  }
  if (options.job_expiry < absl::Seconds(1)) {
    return InvalidField("job_expiry", absl::FormatDuration(options.job_expiry),
                        "must be at least 1s");
  }
  if (options.lease < absl::Milliseconds(200) || options.lease > absl::Hours(1)) {
    return InvalidField("lease", absl::FormatDuration(options.lease), "must be from 200ms to 1h");
  }
  return absl::OkStatus();
}

class RunningHost final : public ModelHost {
 public:
  RunningHost(const HostOptions& options, std::unique_ptr<Database> database,
              std::unique_ptr<JobFeed> feed, int64_t revision)
      : options_(options),
        database_(std::move(database)),
        feed_(std::move(feed)),
        cache_(*database_, revision, options.cache_bytes),
        runner_(options_, kFallbackPoll, *database_, cache_, *feed_),
        jobs_(options_, *database_, cache_, *feed_, runner_),
        models_(*database_, cache_, *feed_),
        monitor_(*database_),
        housekeeper_(options_, *database_, *feed_, runner_, monitor_),
        // The monitor logs a store that fails.
        job_poll_(kJobPoll, [this] { jobs_.Poll().IgnoreError(); }),
        model_poll_(kFallbackPoll, [this] { cache_.FollowChanges().IgnoreError(); }),
        notifications_(kNotificationPause, [this] { FollowNotifications(); }) {
    job_poll_.Start();
    model_poll_.Start();
    if (database_->shared()) notifications_.Start();
  }
  ~RunningHost() override { Shutdown(); }

  std::shared_ptr<const StoredModel> FindModel(absl::string_view name, uint32_t version) override {
    return cache_.Find(name, version);
  }
  absl::StatusOr<std::shared_ptr<const StoredModel>> LoadModel(absl::string_view name,
                                                               uint32_t version) override {
    return cache_.Load(name, version);
  }
  ModelCatalog& models() override { return models_; }
  JobQueue& jobs() override { return jobs_; }

  HostStatistics Statistics() const override {
    const JobFeed::Counts jobs = feed_->counts();
    const ModelCache::Statistics cache = cache_.statistics();
    return {.store_reachable = monitor_.store_works(),
            .jobs_queued = monitor_.queued_jobs(),
            .jobs_running = std::ssize(runner_.HeldJobs()),
            .jobs_submitted = jobs.submitted,
            .jobs_succeeded = jobs.succeeded,
            .jobs_failed = jobs.failed,
            .jobs_cancelled = jobs.cancelled,
            .jobs_recovered = jobs.recovered,
            .training_seconds = runner_.training_seconds(),
            .cache_bytes = cache.bytes,
            .cache_models = cache.models,
            .cache_hits = cache.hits,
            .cache_misses = cache.misses,
            .cache_evictions = cache.evictions};
  }

  void Shutdown() override {
    std::call_once(shut_down_, [this] {
      database_->StopWaitingAfter(kShutdownGrace);
      feed_->Close();
      runner_.Stop();
      housekeeper_.Stop();
      monitor_.Stop();
    });
  }

 private:
  void FollowNotifications() {
    if (!database_->ExchangeNotifications()) return;
    runner_.Wake();
    model_poll_.Wake();
  }

  const HostOptions options_;
  const std::unique_ptr<Database> database_;
  const std::unique_ptr<JobFeed> feed_;
  ModelCache cache_;
  JobRunner runner_;
  JobQueue jobs_;
  ModelCatalog models_;
  StoreMonitor monitor_;
  Housekeeper housekeeper_;
  PeriodicTask job_poll_;
  PeriodicTask model_poll_;
  PeriodicTask notifications_;
  std::once_flag shut_down_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<ModelHost>> ModelHost::Open(const HostOptions& options) {
  KTD_RETURN_IF_ERROR(CheckOptions(options));
  KTD_ASSIGN_OR_RETURN(auto database, OpenDatabase(options.store, kStallLimit));
  return Open(options, std::move(database));
}

absl::StatusOr<std::unique_ptr<ModelHost>> ModelHost::Open(const HostOptions& options,
                                                           std::unique_ptr<Database> database) {
  KTD_RETURN_IF_ERROR(CheckOptions(options));
  auto feed = std::make_unique<JobFeed>();
  // No other process can be running this store's jobs. If the disk is too full to say so, the
  // stored models must still be served, and the leases lapse in time.
  if (!database->shared()) RecoverLostJobs(*database, *feed, /*all=*/true).IgnoreError();
  KTD_ASSIGN_OR_RETURN(const int64_t revision, ReadRevision(*database));
  return std::make_unique<RunningHost>(options, std::move(database), std::move(feed), revision);
}

}  // namespace kerneltd
