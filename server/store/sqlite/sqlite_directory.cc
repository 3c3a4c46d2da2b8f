#include "server/store/sqlite/sqlite_directory.h"

#include <sys/file.h>

#include <cerrno>
#include <system_error>

#include "absl/strings/str_cat.h"

namespace kerneltd {

namespace fs = std::filesystem;

absl::Status CannotOpenStore(const fs::path& directory, const std::error_code& error) {
  return absl::FailedPreconditionError(
      absl::StrCat("cannot open the store ", directory.string(), ": ", error.message()));
}

absl::StatusOr<FileLock> LockDirectory(const fs::path& directory) {
  std::error_code error;
  if (fs::create_directories(directory, error)) {
    fs::permissions(directory, fs::perms::owner_all, error);
  }
  if (error) return CannotOpenStore(directory, error);
  FileLock lock(std::fopen((directory / "lock").c_str(), "ae"), std::fclose);
  if (lock != nullptr && flock(fileno(lock.get()), LOCK_EX | LOCK_NB) == 0) return lock;
  if (errno != EWOULDBLOCK) return CannotOpenStore(directory, {errno, std::generic_category()});
  return absl::FailedPreconditionError(
      absl::StrCat("the store ", directory.string(),
                   " is in use by another ktd-server; replicas need a postgresql:// store"));
}

}  // namespace kerneltd
