#ifndef SERVER_QUERIES_WAITING_ROOM_H_
#define SERVER_QUERIES_WAITING_ROOM_H_

#include <atomic>
#include <cstddef>
#include <functional>
#include <string>

#include "absl/status/status.h"
#include "server/threads/thread_pool.h"

namespace kerneltd {

// Bounds the calls that wait for a thread: by their count in each pool, and by the bytes of their
// requests in all. Thread-safe. It must outlive the tasks that it posts.
class WaitingRoom {
 public:
  // `calls` names them in a refusal, as in "queries".
  WaitingRoom(std::string calls, size_t max_calls, size_t max_bytes);

  // RESOURCE_EXHAUSTED, and `task` is dropped, if there is no room.
  absl::Status Post(ThreadPool& pool, size_t request_bytes, std::function<void()> task);

 private:
  const std::string calls_;
  const size_t max_calls_;
  const size_t max_bytes_;
  std::atomic<size_t> bytes_ = 0;
};

}  // namespace kerneltd

#endif  // SERVER_QUERIES_WAITING_ROOM_H_
