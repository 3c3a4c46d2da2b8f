#ifndef SERVER_STORE_SQLITE_SQLITE_SALVAGE_H_
#define SERVER_STORE_SQLITE_SQLITE_SALVAGE_H_

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace kerneltd {

// Copies all that can be read of the SQLite store in `damaged`, which no server may have open, to a
// sound one in `fresh`, which must not exist. Returns a line for each loss. A version whose file is
// damaged stays listed, as DATA_LOSS, so that nobody is given an older one unawares.
absl::StatusOr<std::vector<std::string>> SalvageSqlite(const std::filesystem::path& damaged,
                                                       const std::filesystem::path& fresh);

}  // namespace kerneltd

#endif  // SERVER_STORE_SQLITE_SQLITE_SALVAGE_H_
