#include "server/store/sqlite/sqlite_database.h"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <future>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "core/support/status_macros.h"
#include "server/store/connection_pool.h"
#include "server/store/schema.h"
#include "server/store/sqlite/disk_reserve.h"
#include "server/store/sqlite/sqlite_connection.h"
#include "server/store/sqlite/sqlite_directory.h"
#include "server/threads/thread_pool.h"

namespace kerneltd {
namespace {

namespace fs = std::filesystem;

// Enough that a few large models being read leave room for small reads.
constexpr size_t kReaders = 8;
// Room in the file for the outcomes of unfinished jobs, which are up to half the size of their rows
// and requests. This much serves a full queue.
constexpr int64_t kMostOutcomeBytes = 2 << 20;

// One thread at a time writes. Transactions that arrive while it waits for the disk share the next
// commit, so the rate of transactions is not bound by the rate of syncs. A caller that finds nobody
// writing commits by itself, since changing threads twice can take longer than the commit. What is
// left to do after that goes to a thread of ours.
//
// On a full disk any write may borrow the reserve for its log, which is emptied afterwards. Only
// new jobs and models could use the reserve up, so they may not grow the file into it.
class SqliteDatabase final : public Database {
 public:
  SqliteDatabase(FileLock lock, DiskReserve reserve, const std::string& path, OpenFile file,
                 std::unique_ptr<SqliteConnection> writer)
      : lock_(std::move(lock)),
        reserve_(std::move(reserve)),
        file_(std::move(file)),
        writer_(std::move(writer)),
        readers_(kReaders,
                 [path] { return SqliteConnection::Open(path, SqliteConnection::Access::kRead); }) {
    RefillReserve();
  }

  absl::Status Query(absl::string_view sql, SqlValues values, RowCallback on_row) override {
    return readers_.With([&](Session& reader) { return reader.Query(sql, values, on_row); });
  }

  absl::Status Transact(TransactionBody body) override { return Await({.body = body}); }
  absl::Status TransactIfRoom(TransactionBody body) override {
    return Await({.body = body, .adds = true});
  }
  absl::Status TransactLazily(TransactionBody body) override {
    return Await({.body = body, .synced = false});
  }

  bool shared() const override { return false; }

 private:
  struct Write {
    TransactionBody body;
    bool synced = true;
    bool adds = false;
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
    for (Write& write : batch) {
      // One write may have met damage or filled the disk, and must not take the others with it.
      const bool again =
          absl::IsResourceExhausted(committed) || (absl::IsDataLoss(committed) && batch.size() > 1);
      const absl::Status outcome = again ? CommitAloneWithAllRoom(write) : committed;
      // A refusal may rest on a neighbour's write, so it stands only if that write does.
      write.done.set_value(outcome.ok() ? write.status : outcome);
    }
  }

  absl::Status CommitAloneWithAllRoom(Write& write) {
    reserve_.Release();
    writer_->EmptyLog();
    absl::Status committed = Commit({&write, 1});
    writer_->EmptyLog();
    RefillReserve();
    return committed;
  }

  // What does not fit now is asked for again by the next write that adds.
  void RefillReserve() { reserve_.Hold(writer_->DatabaseBytes().value_or(0)).IgnoreError(); }

  absl::Status Commit(std::span<Write> batch) {
    const absl::Cleanup roll_back = [this] {
      if (writer_->InTransaction()) writer_->Execute("ROLLBACK").IgnoreError();
    };
    KTD_RETURN_IF_ERROR(writer_->SyncCommits(std::ranges::any_of(batch, &Write::synced)));
    KTD_RETURN_IF_ERROR(writer_->Execute("BEGIN IMMEDIATE"));
    KTD_ASSIGN_OR_RETURN(const int64_t bytes_before, writer_->DatabaseBytes());
    for (Write& write : batch) {
      KTD_RETURN_IF_ERROR(writer_->Execute("SAVEPOINT write"));
      write.status = write.body(*writer_);
      if (!write.status.ok()) {
        if (writer_->IsTransactionSpoilt()) return write.status;
        KTD_RETURN_IF_ERROR(writer_->Execute("ROLLBACK TO write"));
      }
      KTD_RETURN_IF_ERROR(writer_->Execute("RELEASE write"));
    }
    KTD_ASSIGN_OR_RETURN(const int64_t bytes, writer_->DatabaseBytes());
    if (bytes > bytes_before) {
      KTD_RETURN_IF_ERROR(GrowFile(bytes, std::ranges::any_of(batch, &Write::adds)));
    }
    return writer_->Execute("COMMIT");
  }

  // The room is taken now, for a log that does not fit in the file cannot be emptied. SQLite's own
  // way of taking it writes to every page, which takes longer than the commit.
  absl::Status GrowFile(int64_t bytes, bool adds) {
    if (adds) KTD_RETURN_IF_ERROR(reserve_.Hold(bytes));
    const int64_t for_outcomes = adds ? std::min(bytes / 2, kMostOutcomeBytes) : 0;
    return AllocateFile(fileno(file_.get()), bytes + for_outcomes);
  }

  const FileLock lock_;
  DiskReserve reserve_;
  // It must outlive the connections, since closing it drops their locks on the file.
  const OpenFile file_;
  const std::unique_ptr<SqliteConnection> writer_;
  ConnectionPool<SqliteConnection> readers_;
  std::mutex mutex_;
  std::vector<Write> waiting_;
  // Whether some thread has its turn with `writer_` and `reserve_`.
  bool writing_ = false;
  ThreadPool writing_thread_{{.threads = 1}};
};

}  // namespace

absl::StatusOr<std::unique_ptr<Database>> OpenSqlite(const std::string& directory) {
  KTD_ASSIGN_OR_RETURN(FileLock lock, LockDirectory(directory));
  // Released, since even opening takes room.
  DiskReserve reserve(fs::absolute(directory) / "reserve");
  const std::string path = fs::absolute(directory) / kSqliteFile;
  // Private even in a directory that is not. SQLite gives its other files the same mode, and
  // reports it if this one cannot be made.
  mknod(path.c_str(), S_IFREG | S_IRUSR | S_IWUSR, 0);
  OpenFile file(std::fopen(path.c_str(), "r+e"), std::fclose);
  const int open_error = errno;
  KTD_ASSIGN_OR_RETURN(auto writer, SqliteConnection::Open(path, SqliteConnection::Access::kWrite));
  // Turning the log on rewrites a restored backup's header, so a newer one is refused first.
  if (const auto format = ReadFormat(*writer); absl::IsFailedPrecondition(format.status())) {
    return format.status();
  }
  KTD_RETURN_IF_ERROR(writer->Execute("PRAGMA journal_mode = WAL"));
  if (file == nullptr) return CannotOpenStore(directory, {open_error, std::generic_category()});
  return std::make_unique<SqliteDatabase>(std::move(lock), std::move(reserve), path,
                                          std::move(file), std::move(writer));
}

}  // namespace kerneltd
