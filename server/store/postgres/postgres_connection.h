#ifndef SERVER_STORE_POSTGRES_POSTGRES_CONNECTION_H_
#define SERVER_STORE_POSTGRES_POSTGRES_CONNECTION_H_

#include <atomic>
#include <chrono>
#include <memory>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "server/store/database.h"

struct pg_conn;

namespace kerneltd {

// What the connections to one database share.
struct PostgresEndpoint {
  const std::string url;
  // See OpenDatabase.
  const absl::Duration stall_limit;
  // Every wait ends then.
  std::atomic<std::chrono::steady_clock::time_point> deadline =
      std::chrono::steady_clock::time_point::max();

  // A server that refuses a write may no longer be the primary. It goes on answering reads until a
  // writable one is found; then the generation rises, which retires the older connections.
  std::atomic<bool> refused_a_write = false;
  std::atomic<int> generation = 0;
};

// For one thread at a time. It never waits without a deadline.
class PostgresConnection final : public Session {
 public:
  // Connects to the first of the URL's hosts that takes writes. `endpoint` must outlive it.
  static absl::StatusOr<std::unique_ptr<PostgresConnection>> Open(PostgresEndpoint& endpoint);
  // Takes ownership of `connection`.
  PostgresConnection(pg_conn* connection, PostgresEndpoint& endpoint);

  absl::Status Query(absl::string_view sql, SqlValues values, RowCallback on_row) override;

  // False if the server has hung up or refused a write, if a statement or transaction was left
  // unfinished, or if the connection is retired.
  bool IsUsable();

  // After LISTEN, in place of IsUsable: whether a notification has come since the last call, or
  // UNAVAILABLE. Never waits.
  absl::StatusOr<bool> TakeNotifications();

 private:
  bool IsIdleAndCurrent() const;
  absl::Status AwaitReply(RowCallback on_row);
  absl::Status AwaitSocket(bool sending);
  absl::Status ConnectionError() const;

  const std::unique_ptr<pg_conn, void (*)(pg_conn*)> connection_;
  PostgresEndpoint& endpoint_;
  const int generation_;
  bool refused_a_write_ = false;
  // Set while a reply is outstanding, and for good if one never came.
  bool awaiting_reply_ = false;
  absl::flat_hash_map<std::string, std::string> statement_names_;
};

}  // namespace kerneltd

#endif  // SERVER_STORE_POSTGRES_POSTGRES_CONNECTION_H_
