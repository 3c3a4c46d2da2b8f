#include "client/cli/commands/job_display.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/cli/output.h"
#include "client/cli/progress_line.h"
#include "core/support/status_macros.h"

namespace kerneltd::cli {
namespace {

void DrawProgress(const v1::Job& job, const ProgressLine& line) {
  const v1::Progress& progress = job.progress();
  std::string note = absl::StrFormat("%s  %.1f s", ShortName(job.state()), progress.seconds());
  if (progress.has_error_estimate()) {
    absl::StrAppendFormat(&note, "  error %.2g", progress.error_estimate());
  }
  line.Show(progress.fraction_done(), note);
}

absl::StatusOr<v1::Job> WaitWithProgress(const Client& client, const std::string& id) {
  const ProgressLine line;
  return client.Wait(id, [&](const v1::Job& job) { DrawProgress(job, line); });
}

void WarnIfToleranceMissed(const v1::TrainingSummary& summary) {
  const double tolerance = summary.options().tolerance();
  if (tolerance == 0 || summary.error_estimate() <= tolerance) return;
  const std::string missed =
      absl::StrFormat("the model missed its tolerance: its error is about %.2g, not %.2g",
                      summary.error_estimate(), tolerance);
  if (summary.has_value_scale()) {
    const std::string more =
        summary.termination() == v1::TERMINATION_TIME_LIMIT
            ? "a longer time limit"
            : absl::StrCat("more --samples than ", summary.options().samples());
    PrintError(absl::StrFormat(
        "%s, in values of about %.3g. For less, give %s, or narrow the state's min and max", missed,
        summary.value_scale(), more));
  } else if (summary.options().method() == v1::METHOD_EXPECTED_TD &&
             summary.termination() != v1::TERMINATION_CONVERGED) {
    PrintError(missed);
  }
}

}  // namespace

absl::Status PrintJob(const Arguments& arguments, const v1::Job& job) {
  if (arguments.Has("--json")) return PrintJson(job);
  Facts facts = {{"model", job.model()},
                 {"version", absl::StrCat(job.version())},
                 {"job", job.id()},
                 {"state", ShortName(job.state())},
                 {"error", job.error().message()}};
  if (job.state() == v1::JOB_STATE_RUNNING) {
    facts.emplace_back("done", absl::StrFormat("%.0f%%", 100 * job.progress().fraction_done()));
  }
  if (job.has_summary()) AppendSummary(job.summary(), facts);
  return PrintFacts(arguments, facts);
}

absl::Status FollowJob(const Client& client, const Arguments& arguments, const std::string& id) {
  KTD_ASSIGN_OR_RETURN(const v1::Job job, WaitWithProgress(client, id));
  WarnIfToleranceMissed(job.summary());
  return PrintJob(arguments, job);
}

}  // namespace kerneltd::cli
