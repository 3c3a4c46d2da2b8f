#include "server/jobs/store_monitor.h"

#include <spdlog/spdlog.h>

#include <random>
#include <string>

#include "core/support/status_macros.h"
#include "server/store/job_table.h"

namespace kerneltd {
namespace {

// Well within the interval of any scraper.
constexpr absl::Duration kPause = absl::Seconds(1);
// A probe takes milliseconds. A frozen server keeps its connections open, so it shows as no error
// until their much longer timeout.
constexpr std::chrono::seconds kPatience(2);

}  // namespace

StoreMonitor::StoreMonitor(Database& database)
    : database_(database),
      probe_key_(-1 - int64_t{std::random_device()()}),
      probes_(kPause, [this] { Probe(); }) {
  probes_.Start();
}

bool StoreMonitor::store_works() const { return worked_ && Clock::now() < overdue_.load(); }

void StoreMonitor::Probe() {
  const auto probe = [&](Session& transaction) {
    KTD_ASSIGN_OR_RETURN(queued_jobs_, CountQueuedJobs(transaction));
    return ProbeWrite(transaction, probe_key_);
  };
  // On SQLite it may rightly wait for our own large write, and need not sync an idle disk. On
  // PostgreSQL it must not queue behind writers that wait for a lock.
  const bool shared = database_.shared();
  if (shared) overdue_ = Clock::now() + kPatience;
  const absl::Status status =
      shared ? database_.TransactPromptly(probe) : database_.TransactLazily(probe);
  const bool had_worked = worked_.exchange(status.ok());
  overdue_ = Clock::time_point::max();
  if (had_worked == status.ok()) return;
  const std::string line = status.ok() ? "the store works again" : std::string(status.message());
  spdlog::default_logger_raw()->log(status.ok() ? spdlog::level::info : spdlog::level::err,
                                    spdlog::string_view_t(line));
}

}  // namespace kerneltd
