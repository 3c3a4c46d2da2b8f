#include "server/store/postgres/postgres_database.h"

#include <libpq-fe.h>

#include <chrono>

#include "core/support/status_macros.h"
#include "server/store/connection_pool.h"
#include "server/store/postgres/postgres_connection.h"
#include "server/store/postgres/postgres_notifier.h"

namespace kerneltd {
namespace {

// With the prompt one and the notifier's they make ten, so nine replicas fit PostgreSQL's default
// of 100. They are kept apart because writers may all be waiting for one lock.
constexpr size_t kReaders = 3;
constexpr size_t kWriters = 5;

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
      : endpoint_{.url = url, .stall_limit = stall_limit} {}

  absl::Status Query(absl::string_view sql, SqlValues values, RowCallback on_row) override {
    return readers_.With([&](Session& session) { return session.Query(sql, values, on_row); });
  }
  absl::Status Transact(TransactionBody body) override {
    KTD_RETURN_IF_ERROR(TransactOn(writers_, body));
    notifier_.NoteCommit();
    return absl::OkStatus();
  }
  absl::Status TransactPromptly(TransactionBody body) override { return TransactOn(prompt_, body); }

  bool shared() const override { return true; }
  bool ExchangeNotifications() override { return notifier_.Exchange(); }
  void StopWaitingAfter(absl::Duration grace) override {
    endpoint_.deadline = std::chrono::steady_clock::now() + absl::ToChronoNanoseconds(grace);
  }

 private:
  PostgresEndpoint endpoint_;
  PostgresNotifier notifier_{endpoint_};
  const Pool::Opener open_ = [this] { return PostgresConnection::Open(endpoint_); };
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
