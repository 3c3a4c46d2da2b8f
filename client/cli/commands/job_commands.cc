#include <cmath>
#include <vector>

#include "client/cli/command.h"
#include "client/cli/commands/job_display.h"
#include "client/cli/commands/listing.h"

namespace kerneltd::cli {
namespace {

using enum Flag::Type;

constexpr uint64_t kJobsListed = 50;

absl::Status Jobs(const Client& client, const Arguments& arguments) {
  if (arguments.Has("[JOB]")) {
    KTD_RETURN_IF_ERROR(arguments.RefuseAny({"--model", "--state", "--limit"},
                                            "is for a list, but one job is named"));
    KTD_ASSIGN_OR_RETURN(const v1::Job job, client.GetJob(arguments.Text("[JOB]")));
    return PrintJob(arguments, job);
  }
  v1::ListJobsRequest request;
  request.set_model(arguments.Text("--model"));
  if (const auto state = arguments.Choice<v1::JobState>("--state")) request.set_state(*state);
  KTD_ASSIGN_OR_RETURN(const v1::ListJobsResponse list,
                       ListUpTo(arguments.Count("--limit").value_or(kJobsListed), client,
                                &Client::ListJobs, request, &v1::ListJobsResponse::jobs_size));
  if (arguments.Has("--json")) return PrintJson(list);
  const auto& jobs = list.jobs();
  const Column columns[] = {
      ColumnOf("job", jobs, &v1::Job::id),
      ColumnOf("model", jobs, &v1::Job::model),
      ColumnOf("version", jobs, &v1::Job::version),
      ColumnOf("state", jobs, [](const v1::Job& job) { return ShortName(job.state()); }),
      ColumnOf("percent_done", jobs,
               [](const v1::Job& job) { return std::floor(100 * job.progress().fraction_done()); }),
      ColumnOf("created", jobs,
               [](const v1::Job& job) { return FormatTimestamp(job.create_time().seconds()); }),
      ColumnOf("error", jobs, [](const v1::Job& job) { return job.error().message(); }),
  };
  return PrintColumns(arguments, columns);
}

absl::Status Wait(const Client& client, const Arguments& arguments) {
  return FollowJob(client, arguments, arguments.Text("JOB"));
}

absl::Status Cancel(const Client& client, const Arguments& arguments) {
  KTD_ASSIGN_OR_RETURN(const v1::Job job, client.CancelJob(arguments.Text("JOB")));
  return PrintJob(arguments, job);
}

}  // namespace

std::vector<Command> JobCommands() {
  const Flag job = {"JOB", kText, "A job's id"};
  return {
      {.name = "jobs",
       .summary = "List training jobs, newest first, or show one",
       .flags = {{"[JOB]", kText, "Show only the job with this id"},
                 {"--model", kText, "Only this model's"},
                 {"--state", kChoice, "Only those in this state",
                  ChoicesOf(v1::JobState_descriptor())},
                 {"--limit", kCount, "At most this many; default 50"}},
       .examples = "Examples:\n  ktd jobs --state=running\n  ktd jobs --model=put --json",
       .run = Jobs},
      {.name = "wait",
       .summary = "Follow a job until it ends",
       .flags = {job},
       .examples = "Fails if the job does.\n\nExample:\n  ktd wait JOB",
       .run = Wait},
      {.name = "cancel",
       .summary = "Cancel a job",
       .flags = {job},
       .examples = "A job that has ended stays as it is.\n\nExample:\n  ktd cancel JOB",
       .run = Cancel},
  };
}

}  // namespace kerneltd::cli
