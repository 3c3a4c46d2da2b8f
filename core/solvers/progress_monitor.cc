#include "core/solvers/progress_monitor.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/support/status_macros.h"

namespace kerneltd {

ProgressMonitor::ProgressMonitor(const TrainingContext& context, double expected_samples,
                                 const Progress& start)
    : context_(context),
      expected_samples_(std::max(expected_samples, 1.0)),
      start_(start),
      error_estimate_(start.error_estimate) {}

absl::Status ProgressMonitor::Check() {
  const double share = std::min(static_cast<double>(samples_) / expected_samples_, 1.0);
  const Directive directive =
      context_.report({.fraction_done = start_.fraction_done + share * (1 - start_.fraction_done),
                       .samples = start_.samples + samples_,
                       .error_estimate = error_estimate_});
  if (directive == Directive::kCancel) return absl::CancelledError("training was cancelled");
  out_of_time_ |= directive == Directive::kFinish;
  return out_of_time_ && optional_ ? absl::AbortedError("time is up") : absl::OkStatus();
}

absl::Status ProgressMonitor::ForEach(size_t count, absl::FunctionRef<absl::Status(size_t)> task) {
  std::vector<absl::Status> results(count);
  absl::Status interruption;
  std::atomic<bool> interrupted = false;
  context_.executor->ForEach(count, [&](size_t index) {
    if (interrupted) return;
    results[index] = task(index);
    if (std::this_thread::get_id() != owner_) return;
    interruption = Check();
    interrupted = !interruption.ok();
  });
  KTD_RETURN_IF_ERROR(interruption);
  for (const absl::Status& result : results) KTD_RETURN_IF_ERROR(result);
  return Check();
}

}  // namespace kerneltd
