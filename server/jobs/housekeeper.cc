#include "server/jobs/housekeeper.h"

#include <algorithm>

#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// A lease survives several missed renewals. A renewal also stores the job's progress, which is how
// other replicas see it, so with the default lease that is twice a second.
constexpr int kRenewalsPerLease = 20;

// Small enough that other writers hardly wait for one batch.
constexpr int64_t kExpiryBatch = 500;
constexpr absl::Duration kLongestExpiryPause = absl::Minutes(1);

}  // namespace

absl::Status RecoverLostJobs(Database& database, JobFeed& feed, bool all) {
  JobRecords recovered;
  KTD_RETURN_IF_ERROR(database.TransactPromptly([&](Session& transaction) {
    KTD_ASSIGN_OR_RETURN(recovered, RecoverJobs(transaction, all));
    return absl::OkStatus();
  }));
  for (const JobRecord& record : recovered) feed.Announce(JobFeed::Event::kRecovered, record);
  return absl::OkStatus();
}

Housekeeper::Housekeeper(const HostOptions& options, Database& database, JobFeed& feed,
                         JobRunner& runner, const StoreMonitor& monitor)
    : options_(options),
      database_(database),
      feed_(feed),
      runner_(runner),
      monitor_(monitor),
      // StoreMonitor logs a store that fails.
      leases_(options.lease / kRenewalsPerLease, [this] { KeepLeases().IgnoreError(); }),
      expiry_(std::min(options.job_expiry / 2, kLongestExpiryPause), [this] { Expire(); }) {
  leases_.Start();
  expiry_.Start();
}

void Housekeeper::Stop() {
  leases_.Stop();
  expiry_.Stop();
}

absl::Status Housekeeper::KeepLeases() {
  KTD_RETURN_IF_ERROR(runner_.RenewLeases());
  KTD_ASSIGN_OR_RETURN(const bool any_lapsed, HasLapsedLease(database_));
  // If we were out of touch, the other servers may have been too. They get time to renew first, so
  // that an outage of the database costs no job its work.
  const Clock::time_point now = Clock::now();
  const auto lease = absl::ToChronoNanoseconds(options_.lease);
  if (now - last_renewal_ > lease / 2 || !monitor_.store_works()) in_touch_since_ = now;
  last_renewal_ = now;
  if (!any_lapsed || now - in_touch_since_ <= lease / 3) return absl::OkStatus();
  KTD_RETURN_IF_ERROR(RecoverLostJobs(database_, feed_, /*all=*/false));
  runner_.Wake();
  return absl::OkStatus();
}

void Housekeeper::Expire() {
  int64_t expired = 0;
  const absl::Status status = database_.Transact([&](Session& transaction) {
    KTD_ASSIGN_OR_RETURN(expired, ExpireJobs(transaction, options_.job_expiry, kExpiryBatch));
    return absl::OkStatus();
  });
  if (status.ok() && expired == kExpiryBatch) expiry_.Wake();
}

}  // namespace kerneltd
