#include "core/markov/lattice/meter.h"

#include <algorithm>

#include "core/support/status_macros.h"

namespace kerneltd::lattice {
namespace {

// Less than this is not worth a report, or waking another thread.
constexpr double kBriefWork = 3e5;

}  // namespace

Meter::Meter(const TrainingContext& context, double expected_work, double patience)
    : expected_work_(expected_work),
      patience_(patience),
      context_{[this, &context](const Progress&) { return context.report(progress_); },
               context.executor},
      monitor_(context_, 0) {}

absl::Status Meter::Spend(double work) {
  if (work_ + work > limit_) return absl::ResourceExhaustedError("it would take too long");
  progress_.fraction_done = std::min(work_ / expected_work_, 1.0);
  work_ += work;
  if (work_ < reported_work_ + kBriefWork) return absl::OkStatus();
  reported_work_ = work_;
  return monitor_.Check();
}

absl::Status Meter::ForEach(size_t count, double work,
                            absl::FunctionRef<absl::Status(size_t)> task) {
  KTD_RETURN_IF_ERROR(Spend(work));
  if (count > 1 && work > kBriefWork) return monitor_.ForEach(count, task);
  for (size_t index = 0; index < count; ++index) KTD_RETURN_IF_ERROR(task(index));
  return absl::OkStatus();
}

}  // namespace kerneltd::lattice
