#ifndef SERVER_STORE_POSTGRES_POSTGRES_NOTIFIER_H_
#define SERVER_STORE_POSTGRES_POSTGRES_NOTIFIER_H_

#include <atomic>
#include <chrono>
#include <memory>

#include "server/store/postgres/postgres_connection.h"

namespace kerneltd {

// Passes word of commits between replicas, by LISTEN and NOTIFY on a connection of its own. A
// transaction that notified by itself would hold a lock of the whole server while it waited for the
// disk, so that no two commits could share a sync.
class PostgresNotifier {
 public:
  // `endpoint` must outlive it.
  explicit PostgresNotifier(PostgresEndpoint& endpoint) : endpoint_(endpoint) {}

  // Thread-safe.
  void NoteCommit() { committed_ = true; }

  // See Database::ExchangeNotifications.
  bool Exchange();

 private:
  using Clock = std::chrono::steady_clock;

  absl::StatusOr<bool> TryExchange();

  PostgresEndpoint& endpoint_;
  std::atomic<bool> committed_ = false;
  std::unique_ptr<PostgresConnection> connection_;
  Clock::time_point next_attempt_;
};

}  // namespace kerneltd

#endif  // SERVER_STORE_POSTGRES_POSTGRES_NOTIFIER_H_
