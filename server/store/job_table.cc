#include "server/store/job_table.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/support/status_macros.h"
#include "proto/error_status.h"
#include "server/messages/invalid_field.h"
#include "server/store/checksum.h"
#include "server/store/timestamp.h"

namespace kerneltd {
namespace {

// The statements spell states as numbers, which lets the planners use the partial indexes.
static_assert(v1::JOB_STATE_QUEUED == 1 && v1::JOB_STATE_RUNNING == 2 &&
              v1::JOB_STATE_CANCELLED == 5);

constexpr absl::string_view kColumns =
    "id, attempt, name, version, state, create_time, end_time, details";
constexpr absl::string_view kInsertRequest =
    "INSERT INTO ktd_requests (job_id, request) VALUES ($1, $2)";
constexpr absl::string_view kDeleteRequest = "DELETE FROM ktd_requests WHERE job_id = $1";

JobRecord ToRecord(const Row& row) {
  JobRecord record{.attempt = {row.Integer(0), row.Integer(1)}};
  v1::Job& job = record.job;
  if (const absl::string_view details = row.Bytes(7); !details.empty() && !Unseal(details, job)) {
    job.Clear();
    *job.mutable_error() =
        ToMessage(absl::DataLossError("the job's stored progress and outcome are damaged"));
  }
  job.set_id(absl::StrCat(record.attempt.job_id));
  job.set_model(std::string(row.Bytes(2)));
  job.set_version(row.Integer(3));
  job.set_state(static_cast<v1::JobState>(row.Integer(4)));
  *job.mutable_create_time() = ToTimestamp(row.Integer(5));
  if (record.ended()) *job.mutable_end_time() = ToTimestamp(row.Integer(6));
  return record;
}

absl::StatusOr<JobRecords> QueryJobs(Session& session, absl::string_view sql, SqlValues values) {
  JobRecords records;
  KTD_RETURN_IF_ERROR(
      session.Query(sql, values, [&](const Row& row) { records.push_back(ToRecord(row)); }));
  return records;
}

absl::StatusOr<JobRecords> Select(Session& session, absl::string_view condition, SqlValues values) {
  return QueryJobs(session, absl::StrCat("SELECT ", kColumns, " FROM ktd_jobs WHERE ", condition),
                   values);
}

// Returns the jobs that `statement` changed, and drops the requests of those that it ended.
absl::StatusOr<JobRecords> Change(Session& transaction, absl::string_view statement,
                                  SqlValues values) {
  KTD_ASSIGN_OR_RETURN(
      JobRecords records,
      QueryJobs(transaction, absl::StrCat(statement, " RETURNING ", kColumns), values));
  for (const JobRecord& record : records) {
    if (!record.ended()) continue;
    KTD_RETURN_IF_ERROR(transaction.Execute(kDeleteRequest, {record.attempt.job_id}));
  }
  return records;
}

MaybeJob First(absl::StatusOr<JobRecords> records) {
  if (!records.ok()) return records.status();
  if (records->empty()) return std::nullopt;
  return std::move(records->front());
}

MaybeJob Requeue(Session& transaction, Attempt attempt, int64_t forgiven_strikes) {
  return First(Change(transaction, R"sql(
      UPDATE ktd_jobs SET state = 1, strikes = strikes - $3, details = NULL
      WHERE id = $1 AND attempt = $2 AND state = 2)sql",
                      {attempt.job_id, attempt.number, forgiven_strikes}));
}

}  // namespace

MaybeJob InsertJob(Session& transaction, const NewJob& job) {
  KTD_ASSIGN_OR_RETURN(
      std::optional<JobRecord> record,
      First(Change(transaction, R"sql(
          INSERT INTO ktd_jobs (name, version, state, request_id, request_digest, length_class,
                                peak_bytes, create_time)
          VALUES ($1, $2, 1, $3, $4, $5, $6, {now}) ON CONFLICT DO NOTHING)sql",
                   {job.model, job.version, Blob{job.request_id}, Blob{job.request_digest},
                    static_cast<int64_t>(job.demand.length), job.demand.peak_bytes})));
  if (record) {
    KTD_RETURN_IF_ERROR(
        transaction.Execute(kInsertRequest, {record->attempt.job_id, Blob{job.sealed_request}}));
  }
  return record;
}

MaybeJob FindRetriedJob(Session& session, absl::string_view request_id, absl::string_view digest) {
  std::optional<JobRecord> record;
  bool same = true;
  KTD_RETURN_IF_ERROR(
      session.Query(absl::StrCat("SELECT ", kColumns, ", request_digest FROM ktd_jobs",
                                 " WHERE request_id = $1 AND length(request_id) > 0"),
                    {Blob{request_id}}, [&](const Row& row) {
                      record = ToRecord(row);
                      same = row.Bytes(8) == digest;
                    }));
  if (same) return record;
  return absl::AlreadyExistsError(absl::StrCat("request_id ", Quoted(request_id), " made job ",
                                               record->job.id(), " from a different request"));
}

absl::StatusOr<JobRecords> ReadJobs(Session& session, std::span<const int64_t> ids) {
  return Select(session, "id IN {ids}", {absl::StrCat("[", absl::StrJoin(ids, ","), "]")});
}

MaybeJob ReadJob(Session& session, int64_t id) { return First(Select(session, "id = $1", {id})); }

absl::StatusOr<JobRecords> ListJobs(Session& session, absl::string_view model, v1::JobState state,
                                    int64_t before_id, int64_t limit) {
  // A filter that is off still names its parameter, so that the four statements bind alike.
  return Select(session,
                absl::StrCat(model.empty() ? "$1 = ''" : "name = $1", " AND ",
                             state == v1::JOB_STATE_UNSPECIFIED ? "$2 = 0" : "state = $2",
                             " AND id < $3 ORDER BY id DESC LIMIT $4"),
                {model, static_cast<int64_t>(state), before_id, limit});
}

absl::StatusOr<int64_t> CountQueuedJobs(Session& session) {
  KTD_ASSIGN_OR_RETURN(const auto count,
                       session.QueryInteger("SELECT count(*) FROM ktd_jobs WHERE state = 1"));
  return count.value_or(0);
}

absl::StatusOr<bool> QueueHoldsAtLeast(Session& session, int64_t count) {
  // Counting reads the whole queue, so the span of its ids is asked first.
  KTD_ASSIGN_OR_RETURN(const auto span, session.QueryInteger(R"sql(
      SELECT (SELECT max(id) FROM ktd_jobs) + 1 - (SELECT min(id) FROM ktd_jobs WHERE state = 1))sql"));
  if (span.value_or(0) < count) return false;
  KTD_ASSIGN_OR_RETURN(const int64_t queued, CountQueuedJobs(session));
  return queued >= count;
}

absl::StatusOr<v1::TrainRequest> ReadRequest(Session& session, int64_t job_id) {
  v1::TrainRequest request;
  bool whole = false;
  KTD_RETURN_IF_ERROR(
      session.Query("SELECT request FROM ktd_requests WHERE job_id = $1", {job_id},
                    [&](const Row& row) { whole = Unseal(row.Bytes(0), request); }));
  if (!whole) return absl::DataLossError("the job's stored request is damaged");
  return request;
}

absl::StatusOr<std::vector<QueuedJob>> PeekQueue(Session& session, int64_t count) {
  const auto oldest = [](JobLength length) {
    return absl::StrCat("SELECT * FROM (SELECT id, length_class, peak_bytes, strikes, attempt",
                        " FROM ktd_jobs WHERE state = 1 AND length_class = ",
                        static_cast<int>(length), " ORDER BY length_class, id LIMIT $1) AS oldest");
  };
  std::vector<QueuedJob> jobs;
  KTD_RETURN_IF_ERROR(session.Query(
      absl::StrCat(oldest(JobLength::kInstant), " UNION ALL ", oldest(JobLength::kShort),
                   " UNION ALL ", oldest(JobLength::kMedium), " UNION ALL ",
                   oldest(JobLength::kLong), " ORDER BY id"),
      {count}, [&](const Row& row) {
        jobs.push_back({{row.Integer(0), row.Integer(4)},
                        {.length = static_cast<JobLength>(row.Integer(1)),
                         .peak_bytes = row.Integer(2),
                         .suspect = row.Integer(3) >= kMaxStrikes - 1}});
      }));
  return jobs;
}

MaybeJob ClaimJob(Session& transaction, Attempt last, absl::Duration lease) {
  return First(Change(transaction, R"sql(
      UPDATE ktd_jobs
      SET state = 2, attempt = attempt + 1, strikes = strikes + 1, lease_end = {now} + $3
      WHERE id = (SELECT id FROM ktd_jobs WHERE id = $1 AND attempt = $2 AND state = 1
                  {skip_locked}))sql",
                      {last.job_id, last.number, absl::ToInt64Microseconds(lease)}));
}

absl::Status RenewLease(Session& transaction, Attempt attempt, absl::Duration lease,
                        const v1::Progress& progress) {
  v1::Job details;
  *details.mutable_progress() = progress;
  // A row that is locked is being ended, perhaps slowly, and needs no lease meanwhile.
  return transaction.Execute(
      R"sql(UPDATE ktd_jobs SET lease_end = {now} + $3, details = $4
            WHERE id = (SELECT id FROM ktd_jobs WHERE id = $1 AND attempt = $2 AND state = 2
                        {skip_locked}))sql",
      {attempt.job_id, attempt.number, absl::ToInt64Microseconds(lease), Blob{Seal(details)}});
}

MaybeJob HandJobBack(Session& transaction, Attempt attempt) {
  return Requeue(transaction, attempt, /*forgiven_strikes=*/1);
}

MaybeJob EndAttempt(Session& transaction, Attempt attempt, const v1::Job& outcome) {
  return First(Change(transaction,
                      R"sql(UPDATE ktd_jobs SET state = $3, end_time = {now}, details = $4
                         WHERE id = $1 AND attempt = $2 AND state = 2)sql",
                      {attempt.job_id, attempt.number, static_cast<int64_t>(outcome.state()),
                       Blob{Seal(outcome)}}));
}

MaybeJob CancelJob(Session& transaction, int64_t id) {
  return First(
      Change(transaction,
             "UPDATE ktd_jobs SET state = 5, end_time = {now} WHERE id = $1 AND state <= 2", {id}));
}

absl::StatusOr<JobRecords> CancelJobsOf(Session& transaction, absl::string_view model) {
  return Change(transaction,
                "UPDATE ktd_jobs SET state = 5, end_time = {now} WHERE name = $1 AND state <= 2",
                {model});
}

absl::StatusOr<bool> HasLapsedLease(Session& session) {
  KTD_ASSIGN_OR_RETURN(
      const auto lapsed,
      session.QueryInteger(
          "SELECT id FROM ktd_jobs WHERE state = 2 AND lease_end < {now} LIMIT 1"));
  return lapsed.has_value();
}

absl::StatusOr<JobRecords> RecoverJobs(Session& transaction, bool all) {
  std::vector<std::pair<Attempt, int64_t>> lapsed;
  KTD_RETURN_IF_ERROR(transaction.Query(
      R"sql(SELECT id, attempt, strikes FROM ktd_jobs
            WHERE state = 2 AND ($1 = 1 OR lease_end < {now}) {skip_locked})sql",
      {int64_t{all}}, [&](const Row& row) {
        lapsed.push_back({{row.Integer(0), row.Integer(1)}, row.Integer(2)});
      }));
  const v1::Job struck_out = FailedOutcome(absl::AbortedError(
      absl::StrCat("the server died ", kMaxStrikes, " times while it ran this job, the last time ",
                   "with no other job beside it; it may need more memory than the server has")));
  JobRecords records;
  for (const auto& [attempt, strikes] : lapsed) {
    KTD_ASSIGN_OR_RETURN(std::optional<JobRecord> record,
                         strikes < kMaxStrikes
                             ? Requeue(transaction, attempt, /*forgiven_strikes=*/0)
                             : EndAttempt(transaction, attempt, struck_out));
    if (record) records.push_back(*std::move(record));
  }
  return records;
}

absl::StatusOr<int64_t> ExpireJobs(Session& transaction, absl::Duration age, int64_t limit) {
  int64_t expired = 0;
  KTD_RETURN_IF_ERROR(transaction.Query(
      R"sql(DELETE FROM ktd_jobs
            WHERE id IN (SELECT id FROM ktd_jobs WHERE end_time > 0 AND end_time < {now} - $1
                         ORDER BY end_time LIMIT $2 {skip_locked})
            RETURNING id)sql",
      {absl::ToInt64Microseconds(age), limit}, [&](const Row&) { ++expired; }));
  return expired;
}

absl::Status ProbeWrite(Session& transaction, int64_t key) {
  // SQLite would not write an update that left its row as it was.
  KTD_RETURN_IF_ERROR(transaction.Execute(kInsertRequest, {key, Blob{}}));
  return transaction.Execute(kDeleteRequest, {key});
}

v1::Job FailedOutcome(const absl::Status& error) {
  v1::Job outcome;
  outcome.set_state(v1::JOB_STATE_FAILED);
  *outcome.mutable_error() = ToMessage(error);
  return outcome;
}

}  // namespace kerneltd
