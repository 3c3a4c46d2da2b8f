#include "client/cli/job_display.h"

#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/cli/output.h"
#include "core/support/status_macros.h"

namespace kerneltd::cli {
namespace {

constexpr char kClearLine[] = "\r\033[K";
constexpr int kBarWidth = 30;

void DrawProgress(const v1::Job& job) {
  const v1::Progress& progress = job.progress();
  const double done = std::clamp(progress.fraction_done(), 0.0, 1.0);
  std::string line = absl::StrFormat("%s[%-*s] %3.0f%%  %s  %.1f s", kClearLine, kBarWidth,
                                     std::string(static_cast<size_t>(done * kBarWidth), '#'),
                                     100 * done, ShortName(job.state()), progress.seconds());
  if (progress.has_error_estimate()) {
    absl::StrAppendFormat(&line, "  error %.2g", progress.error_estimate());
  }
  std::cerr << line;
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
  const bool terminal = isatty(STDERR_FILENO) != 0;
  const absl::StatusOr<v1::Job> job = client.Wait(id, terminal ? DrawProgress : nullptr);
  if (terminal) std::cerr << kClearLine;
  KTD_RETURN_IF_ERROR(job.status());
  return PrintJob(arguments, *job);
}

}  // namespace kerneltd::cli
