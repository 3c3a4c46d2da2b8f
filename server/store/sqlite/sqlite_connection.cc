#include "server/store/sqlite/sqlite_connection.h"

#include <SQLiteCpp/SQLiteCpp.h>
#include <sqlite3.h>

#include <cerrno>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/time/clock.h"
#include "core/support/status_macros.h"
#include "server/store/sqlite/disk_reserve.h"

namespace kerneltd {
namespace {

// Only an outside program, such as a backup, ever holds a lock that we wait for.
constexpr int kBusyTimeoutMilliseconds = 2000;
// SQLite's own threshold.
constexpr int kCheckpointPages = 1000;

// Deleting a model must not write its size in zeros, least of all to a full disk; and the log that
// a large model leaves behind is cut back to 64 MiB.
constexpr char kWriterSettings[] = R"sql(
  PRAGMA synchronous = FULL;
  PRAGMA secure_delete = OFF;
  PRAGMA temp_store = MEMORY;
  PRAGMA journal_size_limit = 67108864;
)sql";

std::string InDialect(absl::string_view sql) {
  return absl::StrReplaceAll(sql, {{"$", "?"},
                                   {"{now}", "now_microseconds()"},
                                   {"{skip_locked}", ""},
                                   {"{ids}", "(SELECT value FROM json_each(?1))"},
                                   {"{lock_schema}", "0"},
                                   {"{serial}", "INTEGER PRIMARY KEY AUTOINCREMENT"},
                                   {"{name}", "TEXT"},
                                   {"{blob}", "BLOB"}});
}

void NowMicroseconds(sqlite3_context* context, int, sqlite3_value**) {
  sqlite3_result_int64(context, absl::ToUnixMicros(absl::Now()));
}

// Reads errno, which must have been cleared before the call that failed.
absl::Status ToStatus(const SQLite::Exception& error) {
  // SQLite calls most writes that find no room an I/O error.
  const bool full = error.getErrorCode() == SQLITE_IOERR && IsOutOfRoom(errno);
  const std::string message =
      absl::StrCat("the store failed: ", full ? sqlite3_errstr(SQLITE_FULL) : error.what());
  switch (full ? SQLITE_FULL : error.getErrorCode()) {
    case SQLITE_FULL:
      return absl::ResourceExhaustedError(message);
    case SQLITE_CORRUPT:
      return absl::DataLossError(message + "; ktd-server --salvage_to saves what is whole");
    case SQLITE_NOTADB:
      return absl::DataLossError(message);
    case SQLITE_ERROR:
    case SQLITE_CONSTRAINT:
      return absl::InternalError(message);
    default:
      return absl::UnavailableError(message);
  }
}

struct Binder {
  SQLite::Statement& statement;
  int index = 0;

  void operator()(int64_t value) { statement.bind(++index, value); }
  void operator()(absl::string_view text) { statement.bind(++index, std::string(text)); }
  void operator()(const Blob& blob) {
    // A null pointer would bind NULL.
    const void* bytes = blob.bytes.empty() ? "" : blob.bytes.data();
    statement.bindNoCopy(++index, bytes, static_cast<int>(blob.bytes.size()));
  }
};

class SqliteRow final : public Row {
 public:
  explicit SqliteRow(SQLite::Statement& statement) : statement_(statement) {}

  int64_t Integer(int column) const override { return statement_.getColumn(column).getInt64(); }
  absl::string_view Bytes(int column) const override {
    const SQLite::Column value = statement_.getColumn(column);
    const auto* bytes = static_cast<const char*>(value.getBlob());
    return {bytes, static_cast<size_t>(value.getBytes())};
  }

 private:
  SQLite::Statement& statement_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<SqliteConnection>> SqliteConnection::Open(const std::string& path,
                                                                         Access access) try {
  errno = 0;
  const bool writes = access == Access::kWrite;
  auto database = std::make_unique<SQLite::Database>(
      path, SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_READWRITE | (writes ? SQLITE_OPEN_CREATE : 0),
      kBusyTimeoutMilliseconds);
  database->createFunction("now_microseconds", 0, false, nullptr, NowMicroseconds);
  database->exec(writes ? kWriterSettings : "PRAGMA query_only = ON");
  return std::make_unique<SqliteConnection>(std::move(database));
} catch (const SQLite::Exception& error) {
  return ToStatus(error);
}

SqliteConnection::SqliteConnection(std::unique_ptr<SQLite::Database> database)
    : database_(std::move(database)) {
  // This replaces the hook that checkpoints automatically.
  const auto note_length = [](void* log_pages, sqlite3*, const char*, int pages) {
    *static_cast<int*>(log_pages) = pages;
    return SQLITE_OK;
  };
  sqlite3_wal_hook(database_->getHandle(), note_length, &log_pages_);
}

SqliteConnection::~SqliteConnection() = default;

absl::Status SqliteConnection::Query(absl::string_view sql, SqlValues values,
                                     RowCallback on_row) try {
  errno = 0;
  met_storage_fault_ = false;
  SQLite::Statement& statement = Prepare(sql);
  const absl::Cleanup reset = [&] { statement.tryReset(); };
  Binder binder{statement};
  for (const auto& value : values) std::visit(binder, value);
  while (statement.executeStep()) on_row(SqliteRow(statement));
  return absl::OkStatus();
} catch (const SQLite::Exception& error) {
  absl::Status status = ToStatus(error);
  met_storage_fault_ = absl::IsResourceExhausted(status) || absl::IsDataLoss(status);
  return status;
}

absl::Status SqliteConnection::SyncCommits(bool synced) try {
  if (synced == synced_) return absl::OkStatus();
  // A pragma acts when it is prepared, so it cannot be a kept statement.
  database_->exec(synced ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL");
  synced_ = synced;
  return absl::OkStatus();
} catch (const SQLite::Exception& error) {
  return ToStatus(error);
}

bool SqliteConnection::IsCheckpointDue() const { return log_pages_ >= kCheckpointPages; }

void SqliteConnection::Checkpoint() {
  log_pages_ = 0;
  sqlite3_wal_checkpoint(database_->getHandle(), nullptr);
}

void SqliteConnection::EmptyLog() {
  log_pages_ = 0;
  sqlite3_wal_checkpoint_v2(database_->getHandle(), nullptr, SQLITE_CHECKPOINT_TRUNCATE, nullptr,
                            nullptr);
}

absl::StatusOr<int64_t> SqliteConnection::DatabaseBytes() {
  KTD_ASSIGN_OR_RETURN(const auto pages, QueryInteger("PRAGMA page_count"));
  if (page_bytes_ == 0) {
    KTD_ASSIGN_OR_RETURN(const auto page_bytes, QueryInteger("PRAGMA page_size"));
    page_bytes_ = static_cast<int>(page_bytes.value_or(0));
  }
  return pages.value_or(0) * page_bytes_;
}

bool SqliteConnection::InTransaction() const {
  return sqlite3_get_autocommit(database_->getHandle()) == 0;
}

SQLite::Statement& SqliteConnection::Prepare(absl::string_view sql) {
  std::unique_ptr<SQLite::Statement>& statement = statements_[sql];
  if (statement == nullptr) {
    statement = std::make_unique<SQLite::Statement>(*database_, InDialect(sql));
  }
  return *statement;
}

}  // namespace kerneltd
