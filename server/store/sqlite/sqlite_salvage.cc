#include "server/store/sqlite/sqlite_salvage.h"

#include <set>
#include <system_error>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "core/support/status_macros.h"
#include "server/store/checksum.h"
#include "server/store/model_file.h"
#include "server/store/model_table.h"
#include "server/store/schema.h"
#include "server/store/sqlite/sqlite_connection.h"
#include "server/store/sqlite/sqlite_database.h"
#include "server/store/sqlite/sqlite_directory.h"

namespace kerneltd {
namespace {

namespace fs = std::filesystem;
using Losses = std::vector<std::string>;

// SQLite's counter of job ids comes first, since copying a job would start a new one.
constexpr const char* kTables[] = {"sqlite_sequence", "ktd_names", "ktd_versions",
                                   "ktd_chunks",      "ktd_jobs",  "ktd_requests"};

// A page holds rows of many models. These restore the lost ones that other tables imply.
constexpr const char* kRebuilds[] = {
    R"sql(INSERT OR IGNORE INTO ktd_versions (name, version, create_time, description)
          SELECT DISTINCT name, version, {now}, x'' FROM ktd_chunks)sql",
    R"sql(INSERT OR IGNORE INTO ktd_names (name, last_reserved)
          SELECT name, max(version) FROM (SELECT name, version FROM ktd_versions
                                          UNION SELECT name, version FROM ktd_jobs)
          GROUP BY name)sql",
    R"sql(UPDATE ktd_names SET newest =
            (SELECT COALESCE(max(version), 0) FROM ktd_versions WHERE name = ktd_names.name))sql",
    "UPDATE ktd_store SET revision = (SELECT COALESCE(max(revision), 0) FROM ktd_names)"};

// Whether the statement met no damage. Any other failure is an error.
absl::StatusOr<bool> WasWhole(const absl::Status& status) {
  if (status.ok() || absl::IsDataLoss(status)) return status.ok();
  return status;
}

absl::Status CopyReadableRows(Session& store, absl::string_view table, Losses& losses) {
  // A scan stops at a damaged page, so the rows are sought through an index and through the table.
  std::set<int64_t> rows;
  bool found_all = false;
  for (const char* route : {"", " NOT INDEXED"}) {
    KTD_ASSIGN_OR_RETURN(
        const bool whole,
        WasWhole(store.Query(absl::StrCat("SELECT rowid FROM damaged.", table, route), {},
                             [&](const Row& row) { rows.insert(row.Integer(0)); })));
    found_all |= whole;
  }
  const std::string copy = absl::StrCat("INSERT OR IGNORE INTO main.", table,
                                        " SELECT * FROM damaged.", table, " WHERE rowid = $1");
  int64_t unreadable = 0;
  for (const int64_t row : rows) {
    KTD_ASSIGN_OR_RETURN(const bool whole, WasWhole(store.Execute(copy, {row})));
    if (!whole) ++unreadable;
  }
  if (unreadable > 0 || !found_all) {
    losses.push_back(
        absl::StrCat("unreadable rows of ", table, ": ", unreadable, found_all ? "" : " or more"));
  }
  return absl::OkStatus();
}

// Restores a lost description from the file's own copy. DATA_LOSS if the file is damaged.
absl::Status CheckVersion(Session& store, const std::string& name, uint32_t version) {
  const auto describe = [&](const v1::Model& description) {
    return store.Execute(
        "UPDATE ktd_versions SET description = $3 WHERE name = $1 AND version = $2",
        {name, version, Blob{Seal(description)}});
  };
  KTD_ASSIGN_OR_RETURN(const bool described,
                       WasWhole(ReadDescription(store, name, version).status()));
  if (!described) KTD_RETURN_IF_ERROR(describe({}));
  KTD_ASSIGN_OR_RETURN(const StoredFile file, ReadModelFile(store, name, version));
  if (described) return CheckModelFile(file.bytes);
  KTD_ASSIGN_OR_RETURN(const StoredModel decoded, DecodeModelFile(file.bytes));
  return describe(decoded.description);
}

absl::Status CheckVersions(Session& store, Losses& losses) {
  std::vector<std::pair<std::string, uint32_t>> versions;
  KTD_RETURN_IF_ERROR(
      store.Query("SELECT name, version FROM ktd_versions ORDER BY name, version", {},
                  [&](const Row& row) { versions.emplace_back(row.Bytes(0), row.Integer(1)); }));
  for (const auto& [name, version] : versions) {
    KTD_ASSIGN_OR_RETURN(const bool whole, WasWhole(CheckVersion(store, name, version)));
    if (whole) continue;
    losses.push_back(absl::StrCat("version ", version, " of model \"", name, "\" is damaged"));
  }
  return absl::OkStatus();
}

absl::StatusOr<Losses> CopyStore(const fs::path& damaged, const fs::path& directory) {
  {
    KTD_ASSIGN_OR_RETURN(const auto empty, OpenSqlite(directory));
    KTD_RETURN_IF_ERROR(empty->Transact(Migrate));
  }
  KTD_ASSIGN_OR_RETURN(const auto store, SqliteConnection::Open(directory / kSqliteFile,
                                                                SqliteConnection::Access::kWrite));
  // Damage would spoil a whole transaction, so each row has its own, and only the last is synced.
  KTD_RETURN_IF_ERROR(store->Execute("PRAGMA journal_mode = MEMORY"));
  KTD_RETURN_IF_ERROR(store->Execute("PRAGMA synchronous = OFF"));
  KTD_RETURN_IF_ERROR(store->Execute("ATTACH $1 AS damaged", {(damaged / kSqliteFile).string()}));
  const auto other_format = store->QueryInteger(
      "SELECT format FROM damaged.ktd_store EXCEPT SELECT format FROM main.ktd_store");
  if (other_format.ok() && other_format->has_value()) {
    return absl::FailedPreconditionError(absl::StrCat(
        "the store has format ", **other_format, ": salvage it with the release that wrote it"));
  }

  Losses losses;
  for (const char* table : kTables) KTD_RETURN_IF_ERROR(CopyReadableRows(*store, table, losses));
  for (const char* rebuild : kRebuilds) KTD_RETURN_IF_ERROR(store->Execute(rebuild));
  KTD_RETURN_IF_ERROR(CheckVersions(*store, losses));
  KTD_RETURN_IF_ERROR(store->SyncCommits(true));
  KTD_RETURN_IF_ERROR(store->Execute("UPDATE ktd_store SET revision = revision + 1"));
  return losses;
}

}  // namespace

absl::StatusOr<Losses> SalvageSqlite(const fs::path& damaged, const fs::path& fresh) {
  std::error_code error;
  // Not named, since a URL may hold a password.
  if (!fs::exists(damaged / kSqliteFile, error)) {
    return absl::InvalidArgumentError("to be salvaged, store must be a directory with a database");
  }
  // A copy that was cut short must not pass for a store.
  const fs::path draft = (fresh / "").parent_path() += ".part";
  for (const fs::path& path : {fresh, draft}) {
    if (fs::exists(path, error)) return absl::AlreadyExistsError(path.string() + " already exists");
  }
  KTD_ASSIGN_OR_RETURN(const FileLock lock, LockDirectory(damaged));
  const absl::Cleanup discard_draft = [&] { fs::remove_all(draft, error); };
  KTD_ASSIGN_OR_RETURN(Losses losses, CopyStore(fs::absolute(damaged), fs::absolute(draft)));
  fs::rename(draft, fresh, error);
  if (!error) return losses;
  return absl::UnavailableError(
      absl::StrCat("cannot create ", fresh.string(), ": ", error.message()));
}

}  // namespace kerneltd
