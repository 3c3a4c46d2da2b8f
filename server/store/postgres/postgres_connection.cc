#include "server/store/postgres/postgres_connection.h"

#include <endian.h>
#include <libpq-fe.h>
#include <poll.h>

#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/support/status_macros.h"

namespace kerneltd {
namespace {

constexpr int kPollMilliseconds = 100;
// The slowest statement takes a few seconds, and may first wait for the locks of a stalled replica.
constexpr int kStallsPerStatement = 5;
// The server ends a statement itself, for hanging up would leave it waiting there. One that is
// silent for this much longer counts as gone.
constexpr absl::Duration kGraceAfterTimeout = absl::Seconds(5);
constexpr int kBinaryFormat = 1;

// Every statement has an index, and a plan made while a table was empty must use it too. A commit
// that is not flushed would break the promise that an acknowledged job is kept.
constexpr char kSessionSettings[] = R"sql(
  SELECT set_config('idle_in_transaction_session_timeout', $1, false),
         set_config('statement_timeout', $2, false),
         set_config('default_transaction_isolation', 'read committed', false),
         set_config('enable_seqscan', 'off', false),
         set_config('enable_bitmapscan', 'off', false),
         set_config('jit', 'off', false),
         set_config('client_min_messages', 'error', false),
         CASE current_setting('synchronous_commit')
           WHEN 'off' THEN set_config('synchronous_commit', 'on', false) END
)sql";

std::string InDialect(absl::string_view sql) {
  return absl::StrReplaceAll(
      sql, {{"{now}", "(extract(epoch FROM statement_timestamp()) * 1000000)::bigint"},
            {"{skip_locked}", "FOR UPDATE SKIP LOCKED"},
            {"{ids}", "(SELECT value::bigint FROM json_array_elements_text($1::json))"},
            {"{lock_schema}", "pg_advisory_xact_lock(hashtext('kerneltd'))"},
            {"{serial}", "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY"},
            {"{name}", "TEXT COLLATE \"C\""},
            {"{blob}", "BYTEA"}});
}

// A statement's values as libpq takes them, all in binary.
class Parameters {
 public:
  Parameters(SqlValues values) {
    integers_.reserve(values.size());
    for (const auto& value : values) std::visit([this](const auto& held) { Add(held); }, value);
  }

  int SendPrepare(PGconn* connection, const std::string& name, const std::string& sql) const {
    return PQsendPrepare(connection, name.c_str(), sql.c_str(), count(), types_.data());
  }
  int SendQuery(PGconn* connection, const std::string& name) const {
    const std::vector<int> formats(count(), kBinaryFormat);
    return PQsendQueryPrepared(connection, name.c_str(), count(), bytes_.data(), lengths_.data(),
                               formats.data(), kBinaryFormat);
  }

 private:
  // From PostgreSQL's catalogue pg_type.
  static constexpr Oid kBytea = 17, kBigint = 20, kText = 25;

  int count() const { return static_cast<int>(types_.size()); }
  void Add(int64_t value) {
    integers_.push_back(htobe64(value));
    Add(kBigint, {reinterpret_cast<const char*>(&integers_.back()), sizeof(uint64_t)});
  }
  void Add(absl::string_view text) { Add(kText, text); }
  void Add(const Blob& blob) { Add(kBytea, blob.bytes); }
  void Add(Oid type, absl::string_view bytes) {
    types_.push_back(type);
    // A null pointer would send NULL.
    bytes_.push_back(bytes.empty() ? "" : bytes.data());
    lengths_.push_back(static_cast<int>(bytes.size()));
  }

  std::vector<uint64_t> integers_;
  std::vector<Oid> types_;
  std::vector<const char*> bytes_;
  std::vector<int> lengths_;
};

class PostgresRow final : public Row {
 public:
  PostgresRow(const PGresult* result, int row) : result_(result), row_(row) {}

  int64_t Integer(int column) const override {
    uint64_t value = 0;
    for (const unsigned char byte : Bytes(column)) value = value << 8 | byte;
    return static_cast<int64_t>(value);
  }
  absl::string_view Bytes(int column) const override {
    return {PQgetvalue(result_, row_, column),
            static_cast<size_t>(PQgetlength(result_, row_, column))};
  }

 private:
  const PGresult* result_;
  int row_;
};

bool IsPastDeadline(const PostgresEndpoint& endpoint) {
  return std::chrono::steady_clock::now() > endpoint.deadline.load();
}

absl::Duration StatementTimeout(const PostgresEndpoint& endpoint) {
  return kStallsPerStatement * endpoint.stall_limit;
}

std::string Milliseconds(absl::Duration time) {
  return absl::StrCat(absl::ToInt64Milliseconds(time));
}

pg_conn* Connect(const std::string& url) {
  // The URL comes last, so that it may override the others.
  const std::pair<const char*, const char*> settings[] = {
      {"connect_timeout", "3"},
      {"tcp_user_timeout", "5000"},
      // A connection that only listens would not otherwise notice that its host has vanished.
      {"keepalives_idle", "5"},
      {"keepalives_interval", "1"},
      {"target_session_attrs", "read-write"},
      {"fallback_application_name", "ktd-server"},
      {"dbname", url.c_str()},
      {nullptr, nullptr}};
  std::vector<const char*> keys;
  std::vector<const char*> values;
  for (const auto& [key, value] : settings) {
    keys.push_back(key);
    values.push_back(value);
  }
  return PQconnectdbParams(keys.data(), values.data(), /*expand_dbname=*/1);
}

// The codes are those of appendix A of PostgreSQL's manual.
absl::string_view SqlState(const PGresult* result) {
  return absl::NullSafeStringView(PQresultErrorField(result, PG_DIAG_SQLSTATE));
}
constexpr absl::string_view kReadOnlyTransaction = "25006";

absl::Status StoreError(absl::StatusCode code, std::string cause) {
  absl::StrReplaceAll({{"\n", " "}}, &cause);
  absl::RemoveExtraAsciiWhitespace(&cause);
  return {code, absl::StrCat("the store failed: ", cause)};
}

absl::Status ToStatus(const PGresult* result) {
  const ExecStatusType outcome = PQresultStatus(result);
  if (outcome == PGRES_COMMAND_OK || outcome == PGRES_TUPLES_OK) return absl::OkStatus();
  const absl::string_view state = SqlState(result);
  absl::StatusCode code = absl::StatusCode::kUnavailable;
  if (state == "53100") code = absl::StatusCode::kResourceExhausted;
  if (state == "XX001" || state == "XX002") code = absl::StatusCode::kDataLoss;
  if (absl::StartsWith(state, "23") || absl::StartsWith(state, "42")) {
    code = absl::StatusCode::kInternal;
  }
  const char* cause = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
  return StoreError(code, cause != nullptr ? cause : PQresultErrorMessage(result));
}

}  // namespace

absl::StatusOr<std::unique_ptr<PostgresConnection>> PostgresConnection::Open(
    PostgresEndpoint& endpoint) {
  if (IsPastDeadline(endpoint)) return absl::UnavailableError("the server is shutting down");
  const bool seeks_primary = endpoint.refused_a_write;
  PGconn* raw = Connect(endpoint.url);
  if (seeks_primary && PQstatus(raw) == CONNECTION_OK && endpoint.refused_a_write.exchange(false)) {
    ++endpoint.generation;
  }
  auto connection = std::make_unique<PostgresConnection>(raw, endpoint);
  if (PQstatus(raw) != CONNECTION_OK || PQsetnonblocking(raw, 1) != 0) {
    return connection->ConnectionError();
  }
  // libpq would print the server's farewell, which the next statement reports anyway.
  PQsetNoticeProcessor(raw, [](void*, const char*) {}, nullptr);
  KTD_RETURN_IF_ERROR(connection->Execute(
      kSessionSettings,
      {Milliseconds(endpoint.stall_limit), Milliseconds(StatementTimeout(endpoint))}));
  return connection;
}

PostgresConnection::PostgresConnection(pg_conn* connection, PostgresEndpoint& endpoint)
    : connection_(connection, PQfinish), endpoint_(endpoint), generation_(endpoint.generation) {}

absl::Status PostgresConnection::Query(absl::string_view sql, SqlValues values,
                                       RowCallback on_row) {
  if (awaiting_reply_) return absl::UnavailableError("the store failed: the connection is lost");
  const Parameters parameters(values);
  auto prepared = statement_names_.find(sql);
  if (prepared == statement_names_.end()) {
    const std::string name = absl::StrCat("ktd_", statement_names_.size());
    if (!parameters.SendPrepare(connection_.get(), name, InDialect(sql))) return ConnectionError();
    KTD_RETURN_IF_ERROR(AwaitReply(on_row));
    prepared = statement_names_.emplace(sql, name).first;
  }
  if (!parameters.SendQuery(connection_.get(), prepared->second)) return ConnectionError();
  return AwaitReply(on_row);
}

bool PostgresConnection::IsUsable() {
  // An idle connection has something to read only when the server is hanging up.
  pollfd socket{.fd = PQsocket(connection_.get()), .events = POLLIN};
  return IsIdleAndCurrent() && poll(&socket, 1, 0) == 0;
}

absl::StatusOr<bool> PostgresConnection::TakeNotifications() {
  if (!PQconsumeInput(connection_.get()) || !IsIdleAndCurrent()) return ConnectionError();
  bool notified = false;
  while (PGnotify* notification = PQnotifies(connection_.get())) {
    PQfreemem(notification);
    notified = true;
  }
  return notified;
}

bool PostgresConnection::IsIdleAndCurrent() const {
  return !awaiting_reply_ && !refused_a_write_ && generation_ == endpoint_.generation &&
         PQtransactionStatus(connection_.get()) == PQTRANS_IDLE;
}

absl::Status PostgresConnection::AwaitReply(RowCallback on_row) {
  awaiting_reply_ = true;
  while (const int unsent = PQflush(connection_.get())) {
    if (unsent < 0) return ConnectionError();
    KTD_RETURN_IF_ERROR(AwaitSocket(/*sending=*/true));
  }
  absl::Status status;
  while (true) {
    while (PQisBusy(connection_.get())) KTD_RETURN_IF_ERROR(AwaitSocket(/*sending=*/false));
    const std::unique_ptr<PGresult, void (*)(PGresult*)> result(PQgetResult(connection_.get()),
                                                                PQclear);
    if (result == nullptr) break;
    status.Update(ToStatus(result.get()));
    if (SqlState(result.get()) == kReadOnlyTransaction) {
      refused_a_write_ = true;
      endpoint_.refused_a_write = true;
    }
    for (int row = 0; row < PQntuples(result.get()); ++row) on_row(PostgresRow(result.get(), row));
  }
  awaiting_reply_ = false;
  return status;
}

absl::Status PostgresConnection::AwaitSocket(bool sending) {
  pollfd socket{.fd = PQsocket(connection_.get()), .events = POLLIN};
  if (sending) socket.events |= POLLOUT;
  const absl::Duration longest_silence = StatementTimeout(endpoint_) + kGraceAfterTimeout;
  for (int polls = 1; poll(&socket, 1, kPollMilliseconds) <= 0; ++polls) {
    if (IsPastDeadline(endpoint_) ||
        polls * absl::Milliseconds(kPollMilliseconds) > longest_silence) {
      return absl::UnavailableError("the store failed: PostgreSQL does not answer");
    }
  }
  return PQconsumeInput(connection_.get()) ? absl::OkStatus() : ConnectionError();
}

absl::Status PostgresConnection::ConnectionError() const {
  return StoreError(absl::StatusCode::kUnavailable, PQerrorMessage(connection_.get()));
}

}  // namespace kerneltd
