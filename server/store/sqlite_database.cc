#include "server/store/sqlite_database.h"

#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <future>
#include <mutex>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/support/status_macros.h"
#include "server/store/connection_pool.h"
#include "server/store/schema.h"
#include "server/store/sqlite_connection.h"
#include "server/threads/thread_pool.h"

namespace kerneltd {
namespace {

namespace fs = std::filesystem;

// Enough that a few large models being read leave room for small reads.
constexpr size_t kReaders = 8;

using FileLock = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

absl::Status CannotOpen(const fs::path& directory, const std::error_code& error) {
  return absl::FailedPreconditionError(
      absl::StrCat("cannot open the store ", directory.string(), ": ", error.message()));
}

// The kernel releases the lock when the process ends, however it ends.
absl::StatusOr<FileLock> LockDirectory(const fs::path& directory) {
  std::error_code error;
  if (fs::create_directories(directory, error)) {
    fs::permissions(directory, fs::perms::owner_all, error);
  }
  if (error) return CannotOpen(directory, error);
  FileLock lock(std::fopen((directory / "lock").c_str(), "ae"), std::fclose);
  if (lock != nullptr && flock(fileno(lock.get()), LOCK_EX | LOCK_NB) == 0) return lock;
  if (errno != EWOULDBLOCK) return CannotOpen(directory, {errno, std::generic_category()});
  return absl::FailedPreconditionError(
      absl::StrCat("the store ", directory.string(),
                   " is in use by another ktd-server; replicas need a postgresql:// store"));
}

// One thread at a time writes. Transactions that arrive while it waits for the disk share the next
// commit, so the rate of transactions is not bound by the rate of syncs. A caller that finds nobody
// writing commits by itself, since changing threads twice can take longer than the commit. What is
// left to do after that goes to a thread of ours.
class SqliteDatabase final : public Database {
 public:
  SqliteDatabase(FileLock lock, const std::string& path, std::unique_ptr<SqliteConnection> writer)
      : lock_(std::move(lock)), writer_(std::move(writer)), readers_(kReaders, [path] {
          return SqliteConnection::Open(path, SqliteConnection::Access::kRead);
        }) {}

  absl::Status Query(absl::string_view sql, SqlValues values, RowCallback on_row) override {
    return readers_.With([&](Session& reader) { return reader.Query(sql, values, on_row); });
  }

  absl::Status Transact(TransactionBody body) override { return Await({body, /*synced=*/true}); }
  absl::Status TransactLazily(TransactionBody body) override {
    return Await({body, /*synced=*/false});
  }

  bool shared() const override { return false; }

 private:
  struct Write {
    TransactionBody body;
    bool synced;
    absl::Status status;
    std::promise<absl::Status> done;
  };

  absl::Status Await(Write write) {
    std::future<absl::Status> result = write.done.get_future();
    std::unique_lock lock(mutex_);
    waiting_.push_back(std::move(write));
    const bool has_turn = !std::exchange(writing_, true);
    lock.unlock();
    if (has_turn) {
      CommitWaiting();
      if (KeepTurnIfNeeded()) writing_thread_.Post([this] { CatchUp(); });
    }
    return result.get();
  }

  bool KeepTurnIfNeeded() {
    const std::lock_guard lock(mutex_);
    writing_ = !waiting_.empty() || writer_->IsCheckpointDue();
    return writing_;
  }

  void CatchUp() {
    do {
      if (writer_->IsCheckpointDue()) {
        writer_->Checkpoint();
      } else {
        CommitWaiting();
      }
    } while (KeepTurnIfNeeded());
  }

  void CommitWaiting() {
    std::vector<Write> batch;
    {
      const std::lock_guard lock(mutex_);
      batch.swap(waiting_);
    }
    const absl::Status committed = Commit(batch);
    if (writer_->InTransaction()) writer_->Execute("ROLLBACK").IgnoreError();
    // A refusal may rest on a neighbour's write, so it stands only if that write does.
    for (Write& write : batch) write.done.set_value(committed.ok() ? write.status : committed);
  }

  absl::Status Commit(std::vector<Write>& batch) {
    KTD_RETURN_IF_ERROR(writer_->SyncCommits(std::ranges::any_of(batch, &Write::synced)));
    KTD_RETURN_IF_ERROR(writer_->Execute("BEGIN IMMEDIATE"));
    for (Write& write : batch) {
      KTD_RETURN_IF_ERROR(writer_->Execute("SAVEPOINT write"));
      write.status = write.body(*writer_);
      if (!write.status.ok()) {
        if (!writer_->InTransaction()) return write.status;
        KTD_RETURN_IF_ERROR(writer_->Execute("ROLLBACK TO write"));
      }
      KTD_RETURN_IF_ERROR(writer_->Execute("RELEASE write"));
    }
    return writer_->Execute("COMMIT");
  }

  const FileLock lock_;
  const std::unique_ptr<SqliteConnection> writer_;
  ConnectionPool<SqliteConnection> readers_;
  std::mutex mutex_;
  std::vector<Write> waiting_;
  // Whether some thread has its turn with `writer_`.
  bool writing_ = false;
  ThreadPool writing_thread_{{.threads = 1}};
};

}  // namespace

absl::StatusOr<std::unique_ptr<Database>> OpenSqlite(const std::string& directory) {
  KTD_ASSIGN_OR_RETURN(FileLock lock, LockDirectory(directory));
  const std::string path = fs::absolute(directory) / "kerneltd.db";
  // Private even in a directory that is not. SQLite gives its other files the same mode, and
  // reports it if this one cannot be made.
  mknod(path.c_str(), S_IFREG | S_IRUSR | S_IWUSR, 0);
  KTD_ASSIGN_OR_RETURN(auto writer, SqliteConnection::Open(path, SqliteConnection::Access::kWrite));
  // Turning the log on rewrites a restored backup's header, so a newer one is refused first.
  if (const auto format = ReadFormat(*writer); absl::IsFailedPrecondition(format.status())) {
    return format.status();
  }
  KTD_RETURN_IF_ERROR(writer->Execute("PRAGMA journal_mode = WAL"));
  return std::make_unique<SqliteDatabase>(std::move(lock), path, std::move(writer));
}

}  // namespace kerneltd
