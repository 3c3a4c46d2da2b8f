#ifndef CLIENT_CLI_TABLES_FILES_H_
#define CLIENT_CLI_TABLES_FILES_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace kerneltd::cli {

// Everywhere here, the path "-" is standard input or output.

absl::StatusOr<std::string> ReadFile(const std::string& path);

// Drops a UTF-8 byte-order mark.
absl::StatusOr<std::string> ReadTextFile(const std::string& path);

// A new file is for its owner alone. One that is already there keeps its permissions, and stays
// whole until the new one is.
absl::Status WriteFile(const std::string& path, std::string_view bytes);

}  // namespace kerneltd::cli

#endif  // CLIENT_CLI_TABLES_FILES_H_
