#ifndef SERVER_JOBS_TRAINING_JOB_H_
#define SERVER_JOBS_TRAINING_JOB_H_

#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "core/support/executor.h"
#include "kerneltd/v1/training.pb.h"
#include "server/jobs/training_monitor.h"
#include "server/store/job_table.h"
#include "server/store/stored_model.h"

namespace kerneltd {

// Validates the whole request and trains nothing. RESOURCE_EXHAUSTED if it is estimated to need
// more than the budget.
absl::StatusOr<JobDemand> PlanJob(const v1::TrainRequest& request, uint64_t memory_budget_bytes);

// Ready to be stored.
struct TrainedModel {
  std::shared_ptr<StoredModel> stored;
  std::string file;
};

// Plans again, since another replica or release may have accepted the request, and trains. The
// result has passed the checks that a stored model must, so a diverged one is an error.
absl::StatusOr<TrainedModel> TrainJob(v1::TrainRequest request, uint32_t version,
                                      uint64_t memory_budget_bytes, const Executor& executor,
                                      TrainingMonitor& monitor);

}  // namespace kerneltd

#endif  // SERVER_JOBS_TRAINING_JOB_H_
