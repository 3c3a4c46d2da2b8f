#ifndef SERVER_STORE_CONNECTION_POOL_H_
#define SERVER_STORE_CONNECTION_POOL_H_

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/support/status_macros.h"

namespace kerneltd {

// Lends out up to `capacity` connections, which it opens as they are needed and replaces when
// their IsUsable() is false. Thread-safe.
template <typename Connection>
class ConnectionPool {
 public:
  using Opener = std::function<absl::StatusOr<std::unique_ptr<Connection>>()>;

  ConnectionPool(size_t capacity, Opener open) : open_(std::move(open)), idle_(capacity) {}

  // Waits for a free connection.
  absl::Status With(absl::FunctionRef<absl::Status(Connection&)> use) {
    std::unique_lock lock(mutex_);
    returned_.wait(lock, [this] { return !idle_.empty(); });
    std::unique_ptr<Connection> connection = std::move(idle_.back());
    idle_.pop_back();
    lock.unlock();

    absl::Status status = EnsureUsable(connection);
    if (status.ok()) status = use(*connection);

    lock.lock();
    idle_.push_back(std::move(connection));
    returned_.notify_one();
    return status;
  }

 private:
  absl::Status EnsureUsable(std::unique_ptr<Connection>& connection) {
    if (connection != nullptr && connection->IsUsable()) return absl::OkStatus();
    connection = nullptr;
    KTD_ASSIGN_OR_RETURN(connection, open_());
    return absl::OkStatus();
  }

  const Opener open_;
  std::mutex mutex_;
  std::condition_variable returned_;
  // Null where no connection has been opened.
  std::vector<std::unique_ptr<Connection>> idle_;
};

}  // namespace kerneltd

#endif  // SERVER_STORE_CONNECTION_POOL_H_
