#ifndef SERVER_STORE_POSTGRES_CONNECTION_H_
#define SERVER_STORE_POSTGRES_CONNECTION_H_

#include <atomic>
#include <chrono>
#include <memory>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "server/store/database.h"

struct pg_conn;

namespace kerneltd {

// For one thread at a time. It never waits without a deadline.
class PostgresConnection final : public Session {
 public:
  using Deadline = std::atomic<std::chrono::steady_clock::time_point>;

  // Every wait ends at `deadline`, which may move and must outlive the connection.
  static absl::StatusOr<std::unique_ptr<PostgresConnection>> Open(const std::string& url,
                                                                  absl::Duration stall_limit,
                                                                  const Deadline& deadline);
  // Takes ownership of `connection`.
  PostgresConnection(pg_conn* connection, const Deadline& deadline);

  absl::Status Query(absl::string_view sql, SqlValues values, RowCallback on_row) override;

  // False if the server has hung up, or a statement or transaction was left unfinished.
  bool IsUsable();

 private:
  absl::Status AwaitReply(RowCallback on_row);
  absl::Status AwaitSocket(bool sending);
  absl::Status ConnectionError() const;

  const std::unique_ptr<pg_conn, void (*)(pg_conn*)> connection_;
  const Deadline& deadline_;
  // Set while a reply is outstanding, and for good if one never came.
  bool awaiting_reply_ = false;
  absl::flat_hash_map<std::string, std::string> statement_names_;
};

}  // namespace kerneltd

#endif  // SERVER_STORE_POSTGRES_CONNECTION_H_
