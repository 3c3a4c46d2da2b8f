#ifndef SERVER_STORE_DATABASE_H_
#define SERVER_STORE_DATABASE_H_

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <variant>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"

namespace kerneltd {

struct Blob {
  absl::string_view bytes;
};
using SqlValues = std::initializer_list<std::variant<int64_t, absl::string_view, Blob>>;

// Valid only during the callback that receives it. NULL reads as zero or as empty.
class Row {
 public:
  virtual ~Row() = default;
  virtual int64_t Integer(int column) const = 0;
  virtual absl::string_view Bytes(int column) const = 0;
};
using RowCallback = absl::FunctionRef<void(const Row&)>;

// Runs statements in the SQL that SQLite and PostgreSQL share, with parameters $1, $2, ... and
// these words for what they spell differently:
//
//   {now}           the database's clock, in microseconds since 1970
//   {skip_locked}   locks the selected rows, leaving out those that another transaction holds
//   {ids}           a subquery for the integers of the JSON array in $1
//   {lock_schema}   an expression that keeps other migrations out until the transaction ends
//   {serial}, {name}, {blob}   column types: a key that is never reused, text in byte order, bytes
//
// Errors are RESOURCE_EXHAUSTED for a full disk, DATA_LOSS for damage, INTERNAL for a faulty
// statement and otherwise UNAVAILABLE.
class Session {
 public:
  virtual ~Session() = default;

  // `sql` is prepared once and kept, so it must be one of a fixed set of statements.
  virtual absl::Status Query(absl::string_view sql, SqlValues values, RowCallback on_row) = 0;

  absl::Status Execute(absl::string_view sql, SqlValues values = {});
  // The first column of the last row, if there is one.
  absl::StatusOr<std::optional<int64_t>> QueryInteger(absl::string_view sql, SqlValues values = {});
};
using TransactionBody = absl::FunctionRef<absl::Status(Session&)>;

// All storage goes through this seam, which tests break. As a Session it is for reading only, and
// each statement sees everything committed before it. Thread-safe.
class Database : public Session {
 public:
  // Runs `body`, perhaps on another thread, and commits durably unless it fails. After an error
  // that is not the body's own, the commit may or may not have happened. A body that was rolled
  // back may be run again, so it must overwrite its results and not add to them.
  virtual absl::Status Transact(TransactionBody body) = 0;

  // The same for a body that adds a job or a model. It is RESOURCE_EXHAUSTED rather than take the
  // last of the disk, which is kept for ending jobs and deleting models.
  virtual absl::Status TransactIfRoom(TransactionBody body) { return Transact(body); }

  // The same for a short body that waits for no lock, such as renewing leases. It never queues
  // behind transactions that do.
  virtual absl::Status TransactPromptly(TransactionBody body) { return Transact(body); }

  // The same for a write that a power cut may undo, such as a claim. It may not wait for the disk,
  // but it outlives the process.
  virtual absl::Status TransactLazily(TransactionBody body) { return Transact(body); }

  // Whether other processes may write to it.
  virtual bool shared() const = 0;

  // Tells the other processes if Transact has committed since the last call, and returns whether
  // any has said so. It runs no statement while nothing changes. Word may be lost, so this only
  // spares frequent polls. For one thread at a time.
  virtual bool ExchangeNotifications() { return false; }

  // Once `grace` has passed, calls fail rather than wait for a server that does not answer.
  virtual void StopWaitingAfter(absl::Duration /*grace*/) {}
};

// Opens a directory or a postgresql:// URL, and brings it to the current format. A newer format is
// FAILED_PRECONDITION and stays untouched. A transaction whose process stalls for `stall_limit`
// is rolled back, so that it holds up no other replica. No error holds a password.
absl::StatusOr<std::unique_ptr<Database>> OpenDatabase(const std::string& location,
                                                       absl::Duration stall_limit);

}  // namespace kerneltd

#endif  // SERVER_STORE_DATABASE_H_
