#ifndef SERVER_STORE_SQLITE_SQLITE_DIRECTORY_H_
#define SERVER_STORE_SQLITE_SQLITE_DIRECTORY_H_

#include <cstdio>
#include <filesystem>
#include <memory>
#include <system_error>

#include "absl/status/statusor.h"

namespace kerneltd {

// The name of the database within a store's directory.
inline constexpr char kSqliteFile[] = "kerneltd.db";

using OpenFile = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;
// The kernel releases the lock when the process ends, however it ends.
using FileLock = OpenFile;

// A FAILED_PRECONDITION that names the store.
absl::Status CannotOpenStore(const std::filesystem::path& directory, const std::error_code& error);

// Creates the directory if need be, for this user alone. FAILED_PRECONDITION if that fails, or if
// another server has the lock.
absl::StatusOr<FileLock> LockDirectory(const std::filesystem::path& directory);

}  // namespace kerneltd

#endif  // SERVER_STORE_SQLITE_SQLITE_DIRECTORY_H_
