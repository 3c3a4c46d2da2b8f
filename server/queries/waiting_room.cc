#include "server/queries/waiting_room.h"

#include <utility>

#include "absl/strings/str_cat.h"

namespace kerneltd {
namespace {

// These are bounded by their count alone, so that large ones never crowd them out.
constexpr size_t kSmallRequestBytes = 16 << 10;

}  // namespace

WaitingRoom::WaitingRoom(std::string calls, size_t max_calls, size_t max_bytes)
    : calls_(std::move(calls)), max_calls_(max_calls), max_bytes_(max_bytes) {}

absl::Status WaitingRoom::Post(ThreadPool& pool, size_t request_bytes, std::function<void()> task) {
  const size_t bytes = request_bytes > kSmallRequestBytes ? request_bytes : 0;
  auto leave_and_run = [this, bytes, task = std::move(task)] {
    bytes_ -= bytes;
    task();
  };
  const bool fits = (bytes_ += bytes) <= max_bytes_ || bytes == 0;
  if (fits && pool.TryPost(std::move(leave_and_run), max_calls_)) return absl::OkStatus();
  bytes_ -= bytes;
  return absl::ResourceExhaustedError(
      absl::StrCat("too many ", calls_, " are waiting on this server, which holds up to ",
                   max_calls_, " of them and ", max_bytes_, " bytes; try again later"));
}

}  // namespace kerneltd
