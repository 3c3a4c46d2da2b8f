#ifndef SERVER_STORE_POSTGRES_POSTGRES_DATABASE_H_
#define SERVER_STORE_POSTGRES_POSTGRES_DATABASE_H_

#include <memory>
#include <string>

#include "server/store/database.h"

namespace kerneltd {

// Connects as needed, and again after the server has restarted. See OpenDatabase for the rest.
absl::StatusOr<std::unique_ptr<Database>> OpenPostgres(const std::string& url,
                                                       absl::Duration stall_limit);

}  // namespace kerneltd

#endif  // SERVER_STORE_POSTGRES_POSTGRES_DATABASE_H_
