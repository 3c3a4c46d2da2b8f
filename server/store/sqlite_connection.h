#ifndef SERVER_STORE_SQLITE_CONNECTION_H_
#define SERVER_STORE_SQLITE_CONNECTION_H_

#include <memory>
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
  // Some errors, a full disk among them, roll the open transaction back.
  bool InTransaction() const;
  bool IsUsable() const { return true; }

 private:
  SQLite::Statement& Prepare(absl::string_view sql);

  std::unique_ptr<SQLite::Database> database_;
  absl::flat_hash_map<std::string, std::unique_ptr<SQLite::Statement>> statements_;
  int log_pages_ = 0;
};

}  // namespace kerneltd

#endif  // SERVER_STORE_SQLITE_CONNECTION_H_
