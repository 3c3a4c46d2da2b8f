#include "server/store/sqlite/disk_reserve.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"

namespace kerneltd {
namespace {

// One step of a deletion logs less than the least, plus a two-hundredth of what it deletes. The
// share is larger than that so that, after deletions, a new model's log fits too.
constexpr int64_t kLeastBytes = 1 << 20;
constexpr int64_t kMostBytes = 64 << 20;
constexpr int64_t kShareOfDatabase = 8;
// A request for more than there is may get nothing, so the space is taken in steps.
constexpr int64_t kStepBytes = 128 << 10;

absl::Status CannotHold(int error_number) {
  if (IsOutOfRoom(error_number)) {
    return absl::ResourceExhaustedError("the store failed: database or disk is full");
  }
  return absl::UnavailableError(absl::StrCat("the store failed: cannot reserve disk space: ",
                                             std::generic_category().message(error_number)));
}

}  // namespace

bool IsOutOfRoom(int error_number) {
  return error_number == ENOSPC || error_number == EDQUOT || error_number == EFBIG;
}

absl::Status AllocateFile(int descriptor, int64_t bytes) {
  struct stat file = {};
  if (fstat(descriptor, &file) != 0) return CannotHold(errno);
  if (file.st_size >= bytes) return absl::OkStatus();
  const int error = posix_fallocate(descriptor, file.st_size, bytes - file.st_size);
  return error == 0 ? absl::OkStatus() : CannotHold(error);
}

absl::Status DiskReserve::Hold(int64_t database_bytes) {
  const int64_t wanted = std::clamp(database_bytes / kShareOfDatabase, kLeastBytes, kMostBytes);
  if (held_bytes_ >= wanted) return absl::OkStatus();
  const int file = open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (file < 0) return CannotHold(errno);
  const absl::Cleanup close_file = [file] { close(file); };
  for (; held_bytes_ < wanted; held_bytes_ += kStepBytes) {
    if (const int error = posix_fallocate(file, held_bytes_, kStepBytes)) return CannotHold(error);
  }
  return absl::OkStatus();
}

void DiskReserve::Release() {
  std::error_code absent;
  std::filesystem::resize_file(path_, 0, absent);
  held_bytes_ = 0;
}

}  // namespace kerneltd
