#ifndef SERVER_JOBS_JOB_OBSERVER_H_
#define SERVER_JOBS_JOB_OBSERVER_H_

#include "absl/status/status.h"
#include "kerneltd/v1/training.pb.h"

namespace kerneltd {

// Follows one job. Calls come from any thread, one at a time, and must not block. None follows an
// ended job or a failure.
class JobObserver {
 public:
  virtual ~JobObserver() = default;

  // Each job is further on than the last.
  virtual void Observe(const v1::Job& job, bool ended) = 0;
  virtual void Fail(const absl::Status& error) = 0;

  // Once true, the observer is soon dropped.
  virtual bool abandoned() const = 0;
};

}  // namespace kerneltd

#endif  // SERVER_JOBS_JOB_OBSERVER_H_
