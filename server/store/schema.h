#ifndef SERVER_STORE_SCHEMA_H_
#define SERVER_STORE_SCHEMA_H_

#include "absl/status/status.h"
#include "server/store/database.h"

namespace kerneltd {

// FAILED_PRECONDITION if the store is in a newer format. Writes nothing.
absl::StatusOr<int64_t> ReadFormat(Session& session);

// Creates the tables, or brings them to the current format. FAILED_PRECONDITION for a newer one.
absl::Status Migrate(Session& transaction);

}  // namespace kerneltd

#endif  // SERVER_STORE_SCHEMA_H_
