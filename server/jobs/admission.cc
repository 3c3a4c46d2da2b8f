#include "server/jobs/admission.h"

#include <algorithm>

namespace kerneltd {
namespace {

constexpr double kInstantSeconds = 0.005;
// Someone waits at a prompt for a short job, and looks away for a medium one.
constexpr double kShortSeconds = 0.5;
constexpr double kMediumSeconds = 30;

// Enough to fill a shared commit, and few enough that a failing store stops the training.
constexpr int kMaxAwaitingStorage = 32;

}  // namespace

JobLength LengthOf(double seconds) {
  if (seconds < kInstantSeconds) return JobLength::kInstant;
  if (seconds < kShortSeconds) return JobLength::kShort;
  return seconds < kMediumSeconds ? JobLength::kMedium : JobLength::kLong;
}

void Admission::Hold(const JobDemand& job, bool training) {
  ++held_;
  bytes_ += job.peak_bytes;
  holds_suspect_ |= job.suspect;
  if (!training) {
    ++awaiting_storage_;
  } else if (job.length == JobLength::kInstant) {
    ++instant_;
  } else {
    ++slots_taken_;
    shortest_ = std::min(shortest_, job.length);
    longest_ = std::max(longest_, job.length);
  }
}

bool Admission::HasSlot(JobLength length) const {
  if (workers_ == 0 || holds_suspect_ || awaiting_storage_ >= kMaxAwaitingStorage) return false;
  if (length == JobLength::kInstant) return instant_ < kMaxInstantJobs;
  return slots_taken_ < workers_ || (slots_taken_ < workers_ + kSpareSlots && length < shortest_);
}

bool Admission::Offer(const JobDemand& job) {
  if (!HasSlot(job.length) || (older_job_waits_ && job.length >= longest_)) return false;
  const bool fits = held_ == 0 || (!job.suspect && bytes_ + job.peak_bytes <= memory_budget_);
  older_job_waits_ |= !fits;
  return fits;
}

}  // namespace kerneltd
