#ifndef SERVER_JOBS_ADMISSION_H_
#define SERVER_JOBS_ADMISSION_H_

#include <cstdint>

#include "server/store/job_table.h"

namespace kerneltd {

// Threads beyond the workers, so that a shorter job need not wait for longer ones to end.
inline constexpr int kSpareSlots = 2;
// An instant job takes about as long as its commits, so this many are claimed at once.
// They take no slot, and share one more thread with any that are idle.
inline constexpr int kMaxInstantJobs = 16;
inline constexpr int kSpareThreads = kSpareSlots + 1;

JobLength LengthOf(double seconds);

// Decides which queued jobs may start beside those that a server already holds. Made anew for each
// round, in which the queued jobs are offered oldest first.
class Admission {
 public:
  Admission(int workers, uint64_t memory_budget_bytes)
      : workers_(workers), memory_budget_(memory_budget_bytes) {}

  // Counts a job that is training, or one that only waits for its outcome to be stored.
  void Hold(const JobDemand& job, bool training);

  // Whether a job of this length would find a thread.
  bool HasSlot(JobLength length) const;

  // Whether `job` may start now. If it has to wait for others to end, it keeps its place: only jobs
  // that are shorter than one of those may then pass it.
  bool Offer(const JobDemand& job);

 private:
  int workers_;
  uint64_t memory_budget_;
  int held_ = 0;
  int awaiting_storage_ = 0;
  int instant_ = 0;
  int slots_taken_ = 0;
  uint64_t bytes_ = 0;
  JobLength shortest_ = JobLength::kLong;
  JobLength longest_ = JobLength::kInstant;
  bool holds_suspect_ = false;
  bool older_job_waits_ = false;
};

}  // namespace kerneltd

#endif  // SERVER_JOBS_ADMISSION_H_
