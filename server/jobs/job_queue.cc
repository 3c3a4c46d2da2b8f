#include "server/jobs/job_queue.h"

#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "core/support/status_macros.h"
#include "server/jobs/job_runner.h"
#include "server/jobs/pager.h"
#include "server/messages/invalid_field.h"
#include "server/store/checksum.h"

namespace kerneltd {
namespace {

constexpr size_t kMaxRequestIdBytes = 256;
// Keeps a poll to about a millisecond. With more watched jobs, they take turns.
constexpr size_t kMaxPolledJobs = 500;

absl::Status NoSuchJob(absl::string_view id) {
  return absl::NotFoundError(
      absl::StrCat("there is no job ", Quoted(id), "; a job that has ended expires in time"));
}

absl::StatusOr<int64_t> ParseJobId(const v1::JobRequest& request) {
  if (request.id().empty()) return MissingField("id", "give the id that Train returned");
  int64_t id = 0;
  if (!absl::SimpleAtoi(request.id(), &id)) return NoSuchJob(request.id());
  return id;
}

}  // namespace

absl::StatusOr<v1::Job> JobQueue::Submit(const v1::TrainRequest& request) {
  const std::string& request_id = request.request_id();
  if (request_id.size() > kMaxRequestIdBytes) {
    return InvalidField("request_id", Quoted(request_id), "the limit is ", kMaxRequestIdBytes,
                        " bytes");
  }
  const std::string sealed = Seal(request);
  const std::string digest = request_id.empty() ? "" : Digest(sealed);
  absl::StatusOr<JobRecord> created = Enqueue(request, sealed, digest);
  if (created.ok()) return std::move(created->job);
  if (request_id.empty() || absl::IsInvalidArgument(created.status())) return created.status();
  // A retry gets the first job whatever refused this one: the id, or a queue that has filled since.
  KTD_ASSIGN_OR_RETURN(auto first, FindRetriedJob(database_, request_id, digest));
  if (!first) return created.status();
  Reconcile(*first);
  return std::move(first->job);
}

absl::StatusOr<JobRecord> JobQueue::Enqueue(const v1::TrainRequest& request,
                                            absl::string_view sealed, absl::string_view digest) {
  KTD_ASSIGN_OR_RETURN(JobPlan plan, PlanJob(request, options_.memory_budget_bytes));
  NewJob job{.model = request.model(),
             .request_id = request.request_id(),
             .request_digest = digest,
             .sealed_request = sealed,
             .demand = plan.demand};
  return runner_.Accept(std::move(plan), [&](Session& transaction) -> absl::StatusOr<JobRecord> {
    KTD_ASSIGN_OR_RETURN(job.version, ReserveVersion(transaction, job.model));
    KTD_ASSIGN_OR_RETURN(const bool full, QueueHoldsAtLeast(transaction, options_.max_queued_jobs));
    if (full) {
      return absl::ResourceExhaustedError(
          absl::StrCat("the queue is full, with ", options_.max_queued_jobs,
                       " jobs: try again later, or raise --max_queued_jobs"));
    }
    KTD_ASSIGN_OR_RETURN(std::optional<JobRecord> record, InsertJob(transaction, job));
    // The error rolls back the version number.
    if (!record) return absl::AbortedError("the request_id was in use: try again");
    return *std::move(record);
  });
}

absl::StatusOr<v1::Job> JobQueue::Get(const v1::JobRequest& request) {
  KTD_ASSIGN_OR_RETURN(const int64_t id, ParseJobId(request));
  KTD_ASSIGN_OR_RETURN(JobRecord record, Read(id));
  return std::move(record.job);
}

absl::StatusOr<v1::Job> JobQueue::Cancel(const v1::JobRequest& request) {
  KTD_ASSIGN_OR_RETURN(const int64_t id, ParseJobId(request));
  std::optional<JobRecord> cancelled;
  KTD_RETURN_IF_ERROR(database_.Transact([&](Session& transaction) {
    KTD_ASSIGN_OR_RETURN(cancelled, CancelJob(transaction, id));
    return absl::OkStatus();
  }));
  if (!cancelled) return Get(request);
  Reconcile(*cancelled);
  feed_.Announce(JobFeed::Event::kEnded, *cancelled);
  return std::move(cancelled->job);
}

absl::StatusOr<v1::ListJobsResponse> JobQueue::List(const v1::ListJobsRequest& request) {
  if (!request.model().empty()) KTD_RETURN_IF_ERROR(CheckModelName(request.model()));
  const int state = request.state();
  if (!v1::JobState_IsValid(state)) {
    return InvalidField("state", state, "must be one of the values of JobState");
  }
  KTD_ASSIGN_OR_RETURN(Pager pager,
                       Pager::Create(absl::StrCat("jobs/", request.model(), "/", state),
                                     request.page_size(), request.page_token()));
  KTD_ASSIGN_OR_RETURN(JobRecords records, ListJobs(database_, request.model(), request.state(),
                                                    pager.numeric_cursor(), pager.rows_to_read()));
  v1::ListJobsResponse response;
  for (JobRecord& record : records) {
    if (!pager.Takes(record.job.id(), record.job.ByteSizeLong())) break;
    Reconcile(record);
    *response.add_jobs() = std::move(record.job);
  }
  response.set_next_page_token(pager.NextToken());
  return response;
}

void JobQueue::Watch(const v1::JobRequest& request, const std::shared_ptr<JobObserver>& observer) {
  const absl::StatusOr<int64_t> id = ParseJobId(request);
  // Subscribing before reading leaves no gap for a change to fall into.
  const absl::Status added = id.ok() ? feed_.Add(*id, observer) : id.status();
  if (!added.ok()) return observer->Fail(added);
  const absl::StatusOr<JobRecord> record = Read(*id);
  if (!record.ok()) return feed_.Fail(*id, observer.get(), record.status());
  feed_.Show(*record);
}

absl::Status JobQueue::Poll() {
  std::vector<int64_t> ids = feed_.NextObservedJobs(kMaxPolledJobs);
  for (const int64_t id : runner_.HeldJobs()) ids.push_back(id);
  if (ids.empty()) return absl::OkStatus();
  KTD_ASSIGN_OR_RETURN(JobRecords records, ReadJobs(database_, ids));
  std::set<int64_t> missing(ids.begin(), ids.end());
  for (JobRecord& record : records) {
    missing.erase(record.attempt.job_id);
    Reconcile(record);
    feed_.Show(record);
  }
  for (const int64_t id : missing) feed_.Fail(id, nullptr, NoSuchJob(absl::StrCat(id)));
  return absl::OkStatus();
}

absl::StatusOr<JobRecord> JobQueue::Read(int64_t id) {
  KTD_ASSIGN_OR_RETURN(std::optional<JobRecord> record, ReadJob(database_, id));
  if (!record) return NoSuchJob(absl::StrCat(id));
  Reconcile(*record);
  return *std::move(record);
}

void JobQueue::Reconcile(JobRecord& record) {
  runner_.Reconcile(record);
  // Whoever has heard of a success must find its version on the next query.
  const v1::Job& job = record.job;
  if (job.state() == v1::JOB_STATE_SUCCEEDED) cache_.Expect(job.model(), job.version());
}

}  // namespace kerneltd
