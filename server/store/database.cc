#include "server/store/database.h"

#include "absl/strings/match.h"
#include "core/support/status_macros.h"
#include "server/store/postgres/postgres_database.h"
#include "server/store/schema.h"
#include "server/store/sqlite/sqlite_database.h"

namespace kerneltd {
namespace {

absl::StatusOr<std::unique_ptr<Database>> Connect(const std::string& location,
                                                  absl::Duration stall_limit) {
  if (absl::StartsWith(location, "postgresql://") || absl::StartsWith(location, "postgres://")) {
    return OpenPostgres(location, stall_limit);
  }
  // Taken for a directory, a mistyped URL would give each replica a store of its own, under a name
  // that shows the password.
  if (location.empty() || absl::StrContains(location, ":/") ||
      absl::StartsWith(location, "postgresql:") || absl::StartsWith(location, "postgres:") ||
      absl::StrContains(location, "password=") || absl::StrContains(location, "dbname=")) {
    return absl::InvalidArgumentError(
        "store must be a directory, or a URL that starts with postgresql://");
  }
  return OpenSqlite(location);
}

}  // namespace

absl::Status Session::Execute(absl::string_view sql, SqlValues values) {
  return Query(sql, values, [](const Row&) {});
}

absl::StatusOr<std::optional<int64_t>> Session::QueryInteger(absl::string_view sql,
                                                             SqlValues values) {
  std::optional<int64_t> result;
  KTD_RETURN_IF_ERROR(Query(sql, values, [&](const Row& row) { result = row.Integer(0); }));
  return result;
}

absl::StatusOr<std::unique_ptr<Database>> OpenDatabase(const std::string& location,
                                                       absl::Duration stall_limit) {
  KTD_ASSIGN_OR_RETURN(std::unique_ptr<Database> database, Connect(location, stall_limit));
  KTD_RETURN_IF_ERROR(database->Transact(Migrate));
  return database;
}

}  // namespace kerneltd
