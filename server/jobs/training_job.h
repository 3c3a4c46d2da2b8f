#ifndef SERVER_JOBS_TRAINING_JOB_H_
#define SERVER_JOBS_TRAINING_JOB_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "core/model.h"
#include "core/support/executor.h"
#include "kerneltd/v1/training.pb.h"
#include "server/jobs/training_monitor.h"
#include "server/store/job_table.h"
#include "server/store/stored_model.h"

namespace kerneltd {

// All that training needs of a request.
struct JobPlan {
  v1::Model description;
  Problem problem;
  SolverOptions options;
  std::optional<double> time_limit_seconds;
  JobDemand demand;
};

// Validates the whole request and trains nothing. RESOURCE_EXHAUSTED if it is estimated to need
// more than the budget.
absl::StatusOr<JobPlan> PlanJob(const v1::TrainRequest& request, uint64_t memory_budget_bytes);

// Ready to be stored.
struct TrainedModel {
  std::shared_ptr<StoredModel> stored;
  std::string file;
};

// The result has passed the checks that a stored model must, so a diverged one is an error.
absl::StatusOr<TrainedModel> TrainJob(JobPlan plan, uint32_t version, const Executor& executor,
                                      TrainingMonitor& monitor);

}  // namespace kerneltd

#endif  // SERVER_JOBS_TRAINING_JOB_H_
