#include "server/store/postgres_database.h"

#include <libpq-fe.h>

#include <chrono>

#include "core/support/status_macros.h"
#include "server/store/connection_pool.h"
#include "server/store/postgres_connection.h"

namespace kerneltd {
namespace {

// With the prompt one they make ten, so nine replicas fit PostgreSQL's default of 100. They are
// kept apart because writers may all be waiting for one lock.
constexpr size_t kReaders = 3;
constexpr size_t kWriters = 6;

// libpq quotes what it cannot parse, and takes part of a password with a bare '@' or '/' for a
// host or a database, which it then names in its errors. So it sees only sound URLs.
bool IsSoundUrl(const std::string& url) {
  const size_t start = url.find("//") + 2;
  const size_t last_at = url.rfind('@');
  if (last_at != std::string::npos && url.find_first_of("@/", start) != last_at) return false;
  PQconninfoOption* options = PQconninfoParse(url.c_str(), nullptr);
  const bool parsed = options != nullptr;
  PQconninfoFree(options);
  return parsed;
}

using Pool = ConnectionPool<PostgresConnection>;

absl::Status TransactOn(Pool& pool, TransactionBody body) {
  return pool.With([&](Session& session) {
    KTD_RETURN_IF_ERROR(session.Execute("BEGIN"));
    absl::Status status = body(session);
    status.Update(session.Execute(status.ok() ? "COMMIT" : "ROLLBACK"));
    return status;
  });
}

class PostgresDatabase final : public Database {
 public:
  PostgresDatabase(const std::string& url, absl::Duration stall_limit)
      : open_([this, url, stall_limit] {
          return PostgresConnection::Open(url, stall_limit, deadline_);
        }) {}

  absl::Status Query(absl::string_view sql, SqlValues values, RowCallback on_row) override {
    return readers_.With([&](Session& session) { return session.Query(sql, values, on_row); });
  }
  absl::Status Transact(TransactionBody body) override { return TransactOn(writers_, body); }
  absl::Status TransactPromptly(TransactionBody body) override { return TransactOn(prompt_, body); }

  bool shared() const override { return true; }
  void StopWaitingAfter(absl::Duration grace) override {
    deadline_ = std::chrono::steady_clock::now() + absl::ToChronoNanoseconds(grace);
  }

 private:
  PostgresConnection::Deadline deadline_ = std::chrono::steady_clock::time_point::max();
  const Pool::Opener open_;
  Pool readers_{kReaders, open_};
  Pool writers_{kWriters, open_};
  Pool prompt_{1, open_};
};

}  // namespace

absl::StatusOr<std::unique_ptr<Database>> OpenPostgres(const std::string& url,
                                                       absl::Duration stall_limit) {
  if (!IsSoundUrl(url)) {
    return absl::InvalidArgumentError(
        "store is not a valid PostgreSQL URL: write postgresql://USER:PASSWORD@HOST:PORT/DATABASE, "
        "with any '@', '/' or '%' within a part as %40, %2F or %25");
  }
  return std::make_unique<PostgresDatabase>(url, stall_limit);
}

}  // namespace kerneltd
