#include "server/store/schema.h"

#include <iterator>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

// Entry i takes a store from format i to format i + 1. A released entry never changes.
// docs/storage.md explains the tables.
constexpr absl::string_view kMigrations[] = {R"sql(
  CREATE TABLE ktd_names (
    name {name} PRIMARY KEY,
    last_reserved BIGINT NOT NULL,
    newest BIGINT NOT NULL DEFAULT 0,
    revision BIGINT NOT NULL DEFAULT 0,
    deletions BIGINT NOT NULL DEFAULT 0);
  CREATE INDEX ktd_names_by_revision ON ktd_names (revision);

  CREATE TABLE ktd_versions (
    name {name} NOT NULL,
    version BIGINT NOT NULL,
    create_time BIGINT NOT NULL,
    description {blob} NOT NULL,
    PRIMARY KEY (name, version));

  CREATE TABLE ktd_chunks (
    name {name} NOT NULL,
    version BIGINT NOT NULL,
    part BIGINT NOT NULL,
    data {blob} NOT NULL,
    PRIMARY KEY (name, version, part));

  CREATE TABLE ktd_jobs (
    id {serial},
    name {name} NOT NULL,
    version BIGINT NOT NULL,
    state BIGINT NOT NULL,
    request_id {blob} NOT NULL,
    request_digest {blob} NOT NULL,
    length_class BIGINT NOT NULL,
    peak_bytes BIGINT NOT NULL,
    attempt BIGINT NOT NULL DEFAULT 0,
    strikes BIGINT NOT NULL DEFAULT 0,
    lease_end BIGINT NOT NULL DEFAULT 0,
    create_time BIGINT NOT NULL,
    end_time BIGINT NOT NULL DEFAULT 0,
    details {blob});
  CREATE UNIQUE INDEX ktd_jobs_by_request_id ON ktd_jobs (request_id) WHERE length(request_id) > 0;
  CREATE INDEX ktd_jobs_by_name ON ktd_jobs (name, id);
  CREATE INDEX ktd_jobs_by_state ON ktd_jobs (state, id);
  CREATE INDEX ktd_jobs_queued ON ktd_jobs (state, length_class, id) WHERE state = 1;
  CREATE INDEX ktd_jobs_ended ON ktd_jobs (end_time) WHERE end_time > 0;

  CREATE TABLE ktd_requests (
    job_id BIGINT PRIMARY KEY,
    request {blob} NOT NULL);

  INSERT INTO ktd_store (format, revision) VALUES (0, 0)
)sql"};
constexpr int64_t kFormat = std::ssize(kMigrations);

}  // namespace

absl::StatusOr<int64_t> ReadFormat(Session& session) {
  KTD_ASSIGN_OR_RETURN(const std::optional<int64_t> stored,
                       session.QueryInteger("SELECT format FROM ktd_store"));
  const int64_t format = stored.value_or(0);
  if (format < 0 || format > kFormat) {
    return absl::FailedPreconditionError(absl::StrCat("the store has format ", format,
                                                      ", but this release reads up to format ",
                                                      kFormat, ": run a newer ktd-server"));
  }
  return format;
}

absl::Status Migrate(Session& transaction) {
  KTD_RETURN_IF_ERROR(transaction.Execute("SELECT {lock_schema}"));
  KTD_RETURN_IF_ERROR(transaction.Execute(
      "CREATE TABLE IF NOT EXISTS ktd_store (format BIGINT NOT NULL, revision BIGINT NOT NULL)"));
  KTD_ASSIGN_OR_RETURN(const int64_t format, ReadFormat(transaction));
  if (format == kFormat) return absl::OkStatus();
  for (int64_t step = format; step < kFormat; ++step) {
    for (const absl::string_view statement : absl::StrSplit(kMigrations[step], ';')) {
      KTD_RETURN_IF_ERROR(transaction.Execute(statement));
    }
  }
  return transaction.Execute("UPDATE ktd_store SET format = $1", {kFormat});
}

}  // namespace kerneltd
