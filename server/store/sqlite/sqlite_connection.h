#ifndef SERVER_STORE_SQLITE_SQLITE_CONNECTION_H_
#define SERVER_STORE_SQLITE_SQLITE_CONNECTION_H_

#include <memory>
#include <optional>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "server/store/database.h"

namespace SQLite {
class Database;
class Statement;
}  // namespace SQLite

namespace kerneltd {

// For one thread at a time.
class SqliteConnection final : public Session {
 public:
  enum class Access { kRead, kWrite };

  // Opening for writing creates the file.
  static absl::StatusOr<std::unique_ptr<SqliteConnection>> Open(const std::string& path,
                                                                Access access);
  explicit SqliteConnection(std::unique_ptr<SQLite::Database> database);
  ~SqliteConnection() override;

  absl::Status Query(absl::string_view sql, SqlValues values, RowCallback on_row) override;

  // Whether later commits wait for the disk, as they do at first. Not within a transaction.
  absl::Status SyncCommits(bool synced);
  // Whether the last commit left the log long.
  bool IsCheckpointDue() const;
  // Copies the log into the database. SQLite would do that within a commit, and keep its caller
  // waiting. After a failure the log stays, and is due again after the next commit.
  void Checkpoint();
  // The same, and gives the log's room back to the disk, unless a reader keeps it waiting.
  void EmptyLog();

  // The size that the file will have once the log, and the open transaction, are copied into it.
  absl::StatusOr<int64_t> DatabaseBytes();

  bool InTransaction() const;
  // Whether the last statement ended the transaction, or met damage or a full disk.
  bool IsTransactionSpoilt() const { return met_storage_fault_ || !InTransaction(); }
  bool IsUsable() const { return true; }

 private:
  SQLite::Statement& Prepare(absl::string_view sql);

  std::unique_ptr<SQLite::Database> database_;
  absl::flat_hash_map<std::string, std::unique_ptr<SQLite::Statement>> statements_;
  int log_pages_ = 0;
  // Zero until DatabaseBytes has read it.
  int page_bytes_ = 0;
  // Absent until SyncCommits has set it.
  std::optional<bool> synced_;
  bool met_storage_fault_ = false;
};

}  // namespace kerneltd

#endif  // SERVER_STORE_SQLITE_SQLITE_CONNECTION_H_
