#ifndef SERVER_STORE_SQLITE_DISK_RESERVE_H_
#define SERVER_STORE_SQLITE_DISK_RESERVE_H_

#include <cstdint>
#include <filesystem>
#include <utility>

#include "absl/status/status.h"

namespace kerneltd {

// A ballast file, which holds disk space for a database to use once the disk is full. SQLite writes
// every change to its log first, so without room it cannot even delete. For one thread at a time.
class DiskReserve {
 public:
  // Starts released, whatever an earlier process left at `path`.
  explicit DiskReserve(std::filesystem::path path) : path_(std::move(path)) { Release(); }

  // Takes what a database of this size needs. If that does not fit, it keeps what does, and the
  // error is RESOURCE_EXHAUSTED.
  absl::Status Hold(int64_t database_bytes);
  void Release();

 private:
  std::filesystem::path path_;
  int64_t held_bytes_ = 0;
};

// Lengthens a file to `bytes`, if it is shorter, with room that is taken from the disk now.
// RESOURCE_EXHAUSTED if that does not fit.
absl::Status AllocateFile(int descriptor, int64_t bytes);

// Whether a write that failed with this errno needs more room.
bool IsOutOfRoom(int error_number);

}  // namespace kerneltd

#endif  // SERVER_STORE_SQLITE_DISK_RESERVE_H_
