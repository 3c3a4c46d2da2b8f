#include "core/solvers/supervisor.h"

#include <algorithm>
#include <array>

#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// Between two polls: enough to share among threads, and 13 ms on one.
constexpr size_t kTasksPerWave = 32;

}  // namespace

absl::Status Supervisor::Poll() {
  const Directive directive = context_.report(progress_);
  if (directive == Directive::kCancel) return absl::CancelledError("training was cancelled");
  time_is_up_ = time_is_up_ || directive == Directive::kFinish;
  if (time_is_up_ && may_give_up_) return absl::DeadlineExceededError("the time limit has passed");
  return absl::OkStatus();
}

absl::Status Supervisor::ForEach(size_t count, absl::FunctionRef<absl::Status(size_t)> task) {
  std::array<absl::Status, kTasksPerWave> statuses;
  for (size_t first = 0; first < count; first += kTasksPerWave) {
    KTD_RETURN_IF_ERROR(Poll());
    context_.executor->ForEach(std::min(kTasksPerWave, count - first),
                               [&](size_t i) { statuses[i] = task(first + i); });
    for (const absl::Status& status : statuses) KTD_RETURN_IF_ERROR(status);
  }
  return absl::OkStatus();
}

}  // namespace kerneltd
