#include "server/jobs/job_feed.h"

#include <spdlog/spdlog.h>

#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace kerneltd {
namespace {

// Several for each job of a full queue.
constexpr size_t kMaxObservers = 50'000;
constexpr size_t kMaxLoggedErrorBytes = 500;

absl::Status ShuttingDown() {
  return absl::UnavailableError("the server is shutting down; the job is kept, so ask again");
}

void Log(JobFeed::Event event, const JobRecord& record) {
  const v1::Job& job = record.job;
  std::string line = absl::StrCat(
      "job=", job.id(), " model=", job.model(), " version=", job.version(), " state=",
      absl::AsciiStrToLower(absl::StripPrefix(v1::JobState_Name(job.state()), "JOB_STATE_")),
      " attempt=", record.attempt.number);
  if (event == JobFeed::Event::kHandedBack) absl::StrAppend(&line, " cause=handed_back");
  if (event == JobFeed::Event::kRecovered) absl::StrAppend(&line, " cause=server_lost");
  if (job.has_summary()) absl::StrAppend(&line, " seconds=", job.summary().training_seconds());
  if (job.has_error()) {
    absl::StrAppend(
        &line,
        " code=", absl::StatusCodeToString(static_cast<absl::StatusCode>(job.error().code())),
        " error=\"", absl::CHexEscape(job.error().message().substr(0, kMaxLoggedErrorBytes)), "\"");
  }
  const bool trouble = job.has_error() || event == JobFeed::Event::kRecovered;
  spdlog::default_logger_raw()->log(trouble ? spdlog::level::warn : spdlog::level::info,
                                    spdlog::string_view_t(line));
}

}  // namespace

void JobFeed::Announce(Event event, const JobRecord& record) {
  Log(event, record);
  Count(event, record.job.state());
  Show(record);
}

void JobFeed::Count(Event event, v1::JobState state) {
  const std::lock_guard lock(mutex_);
  if (event == Event::kSubmitted) ++counts_.submitted;
  if (event == Event::kRecovered && state == v1::JOB_STATE_QUEUED) ++counts_.recovered;
  if (state == v1::JOB_STATE_SUCCEEDED) ++counts_.succeeded;
  if (state == v1::JOB_STATE_FAILED) ++counts_.failed;
  if (state == v1::JOB_STATE_CANCELLED) ++counts_.cancelled;
}

void JobFeed::Show(const JobRecord& record) {
  // A job that is queued under an attempt's number has come back from that attempt.
  const Stage stage{record.ended(), record.attempt.number,
                    record.job.state() == v1::JOB_STATE_QUEUED, record.job.progress().seconds()};
  const std::lock_guard lock(mutex_);
  const auto [first, last] = subscriptions_.equal_range(record.attempt.job_id);
  for (auto entry = first; entry != last; ++entry) {
    Subscription& subscription = entry->second;
    if (stage <= subscription.shown) continue;
    subscription.shown = stage;
    subscription.observer->Observe(record.job, record.ended());
  }
  if (record.ended()) subscriptions_.erase(first, last);
}

absl::Status JobFeed::Add(int64_t job_id, std::shared_ptr<JobObserver> observer) {
  const std::lock_guard lock(mutex_);
  if (closed_) return ShuttingDown();
  if (subscriptions_.size() >= kMaxObservers) {
    return absl::ResourceExhaustedError(
        absl::StrCat(kMaxObservers, " calls are already waiting for jobs: poll with GetJob"));
  }
  subscriptions_.emplace(job_id, Subscription{std::move(observer)});
  return absl::OkStatus();
}

void JobFeed::Fail(int64_t job_id, const JobObserver* observer, const absl::Status& error) {
  const std::lock_guard lock(mutex_);
  for (auto [entry, last] = subscriptions_.equal_range(job_id); entry != last;) {
    if (observer == nullptr || observer == entry->second.observer.get()) {
      entry->second.observer->Fail(error);
      entry = subscriptions_.erase(entry);
    } else {
      ++entry;
    }
  }
}

void JobFeed::Close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  for (const auto& entry : subscriptions_) entry.second.observer->Fail(ShuttingDown());
  subscriptions_.clear();
}

std::vector<int64_t> JobFeed::NextObservedJobs(size_t limit) {
  const std::lock_guard lock(mutex_);
  std::vector<int64_t> ids;
  auto entry = subscriptions_.lower_bound(next_to_poll_);
  while (entry != subscriptions_.end()) {
    if (entry->second.observer->abandoned()) {
      entry = subscriptions_.erase(entry);
      continue;
    }
    if (ids.empty() || ids.back() != entry->first) {
      if (ids.size() == limit) break;
      ids.push_back(entry->first);
    }
    ++entry;
  }
  next_to_poll_ = entry == subscriptions_.end() ? 0 : entry->first;
  return ids;
}

JobFeed::Counts JobFeed::counts() const {
  const std::lock_guard lock(mutex_);
  return counts_;
}

}  // namespace kerneltd
