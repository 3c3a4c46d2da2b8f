#include "server/jobs/training_job.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/support/status_macros.h"
#include "server/jobs/admission.h"
#include "server/messages/invalid_field.h"
#include "server/messages/problem_messages.h"
#include "server/messages/solver_messages.h"
#include "server/store/model_file.h"
#include "server/store/model_table.h"

namespace kerneltd {
namespace {

constexpr uint64_t kMebibyte = 1 << 20;
// Leaves room in the description for the summary and the resolved exercise times.
constexpr size_t kMaxProblemBytes = kMaxDescriptionBytes / 4 * 3;

}  // namespace

absl::StatusOr<JobPlan> PlanJob(const v1::TrainRequest& request, uint64_t memory_budget_bytes) {
  KTD_RETURN_IF_ERROR(CheckModelName(request.model()));
  KTD_ASSIGN_OR_RETURN(Problem problem, ParseProblem(request));
  JobPlan plan{.problem = std::move(problem)};
  DescribeProblem(request, plan.description);
  if (const size_t bytes = plan.description.ByteSizeLong(); bytes > kMaxProblemBytes) {
    return InvalidField("problem", absl::StrCat(bytes, " bytes long"), "the limit is ",
                        kMaxProblemBytes, ", not counting recorded rows");
  }
  plan.description.set_name(request.model());
  KTD_ASSIGN_OR_RETURN(plan.options, ParseSolverOptions(request.solver()));
  if (request.solver().has_time_limit_seconds()) {
    plan.time_limit_seconds = request.solver().time_limit_seconds();
  }
  KTD_ASSIGN_OR_RETURN(const TrainingCost cost, PlanTraining(plan.problem, plan.options));
  if (cost.peak_bytes > memory_budget_bytes) {
    return absl::ResourceExhaustedError(
        absl::StrCat("the job needs about ", cost.peak_bytes / kMebibyte + 1,
                     " MiB, but the server's memory budget is ", memory_budget_bytes / kMebibyte,
                     " MiB: ask for fewer samples or dates, or raise --memory_budget_bytes"));
  }
  // However low the time limit, a large job is given a moment more to make a whole model.
  const JobLength limit =
      std::max(LengthOf(plan.time_limit_seconds.value_or(kInfinity)), JobLength::kShort);
  plan.demand = {.length = std::min(LengthOf(cost.core_seconds), limit),
                 .peak_bytes = static_cast<int64_t>(cost.peak_bytes)};
  return plan;
}

absl::StatusOr<TrainedModel> TrainJob(JobPlan plan, uint32_t version, const Executor& executor,
                                      TrainingMonitor& monitor) {
  v1::Model& description = plan.description;
  description.set_version(version);
  const TrainingContext context{
      .report = [&](const Progress& now) { return monitor.Report(now, plan.time_limit_seconds); },
      .executor = &executor};
  absl::StatusOr<Solution> trained = Train(plan.problem, plan.options, context);
  if (monitor.overdue()) {
    return absl::DeadlineExceededError(absl::StrCat(
        "solver.time_limit_seconds is ", *plan.time_limit_seconds,
        ", which was too short to finish a model and measure its error: allow more time, or make "
        "the problem smaller"));
  }
  KTD_ASSIGN_OR_RETURN(Solution solution, std::move(trained));
  v1::TrainingSummary& summary = *description.mutable_summary() = Summarise(solution);
  if (plan.time_limit_seconds) {
    summary.mutable_options()->set_time_limit_seconds(*plan.time_limit_seconds);
  }
  monitor.Complete(summary);

  absl::StatusOr<StoredModel> model =
      AssembleModel(std::move(description), std::move(solution.model));
  if (!model.ok()) {
    return absl::InternalError(
        absl::StrCat("training gave no sound model: ", model.status().message()));
  }
  KTD_ASSIGN_OR_RETURN(std::string file,
                       EncodeModelFile(model->description, model->model->kernels()));
  return TrainedModel{std::make_shared<StoredModel>(*std::move(model)), std::move(file)};
}

}  // namespace kerneltd
