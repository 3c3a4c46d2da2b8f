#ifndef SERVER_STORE_SQLITE_SQLITE_DATABASE_H_
#define SERVER_STORE_SQLITE_SQLITE_DATABASE_H_

#include <memory>
#include <string>

#include "server/store/database.h"

namespace kerneltd {

// The database in `directory`, which is created if need be. FAILED_PRECONDITION if another server
// has it open.
absl::StatusOr<std::unique_ptr<Database>> OpenSqlite(const std::string& directory);

}  // namespace kerneltd

#endif  // SERVER_STORE_SQLITE_SQLITE_DATABASE_H_
