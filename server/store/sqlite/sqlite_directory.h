#ifndef SERVER_STORE_SQLITE_SQLITE_DIRECTORY_H_
#define SERVER_STORE_SQLITE_SQLITE_DIRECTORY_H_

#include <cstdio>
#include <filesystem>
#include <memory>

#include "absl/status/statusor.h"

namespace kerneltd {

// The name of the database within a store's directory.
inline constexpr char kSqliteFile[] = "kerneltd.db";

// The kernel releases the lock when the process ends, however it ends.
using FileLock = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

// Creates the directory if need be, for this user alone. FAILED_PRECONDITION if that fails, or if
// another server has the lock.
absl::StatusOr<FileLock> LockDirectory(const std::filesystem::path& directory);

}  // namespace kerneltd

#endif  // SERVER_STORE_SQLITE_SQLITE_DIRECTORY_H_
