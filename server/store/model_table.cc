#include "server/store/model_table.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "core/support/status_macros.h"
#include "server/messages/invalid_field.h"
#include "server/store/checksum.h"
#include "server/store/timestamp.h"

namespace kerneltd {
namespace {

constexpr size_t kMaxNameLength = 128;
// Both databases copy a value whole, several times over, so a file is stored in parts.
constexpr size_t kChunkBytes = size_t{1} << 20;
// A statement that reads this many parts stays far within PostgreSQL's time limit.
constexpr int64_t kPartsPerRead = 32;
// Deleting a part changes a few of SQLite's pages, and these must fit in its reserve.
constexpr int64_t kPartsPerDeletion = 32;

// Reads the columns name, version, create_time and description. False if the last is damaged.
bool ReadDescriptionRow(const Row& row, v1::Model& description) {
  const bool whole = Unseal(row.Bytes(3), description);
  if (!whole) description.Clear();
  description.set_name(std::string(row.Bytes(0)));
  description.set_version(row.Integer(1));
  *description.mutable_create_time() = ToTimestamp(row.Integer(2));
  return whole;
}

// Lists the `rows` of ktd_versions in this `order`. The first of `values` is the limit in bytes.
absl::Status ListDescriptions(Session& session, absl::string_view rows, absl::string_view order,
                              SqlValues values, DescriptionCallback visit) {
  const std::string sql = absl::Substitute(R"sql(
      SELECT name, version, create_time,
             CASE WHEN sum(length(description)) OVER (ORDER BY $1 ROWS UNBOUNDED PRECEDING)
                       - length(description) <= $$1 THEN description END,
             length(description)
      FROM ($0) AS page ORDER BY $1)sql",
                                           rows, order);
  return session.Query(sql, values, [&](const Row& row) {
    v1::Model description;
    ReadDescriptionRow(row, description);
    const size_t bytes = std::max<size_t>(row.Integer(4), description.ByteSizeLong());
    visit(std::move(description), bytes);
  });
}

absl::StatusOr<std::vector<uint32_t>> QueryVersions(Session& session, absl::string_view sql,
                                                    SqlValues values) {
  std::vector<uint32_t> versions;
  KTD_RETURN_IF_ERROR(
      session.Query(sql, values, [&](const Row& row) { versions.push_back(row.Integer(0)); }));
  return versions;
}

// The revision's row stays locked until the commit, so no reader sees a revision before all the
// lower ones. Other writers wait for that row, so this comes last.
absl::Status RecordChange(Session& transaction, absl::string_view name, int64_t deletions) {
  KTD_RETURN_IF_ERROR(transaction.Execute("UPDATE ktd_store SET revision = revision + 1"));
  return transaction.Execute(R"sql(
      UPDATE ktd_names
      SET revision = (SELECT revision FROM ktd_store), deletions = deletions + $2,
          newest = COALESCE((SELECT max(version) FROM ktd_versions WHERE name = $1), 0)
      WHERE name = $1)sql",
                             {name, deletions});
}

}  // namespace

absl::Status CheckModelName(absl::string_view name) {
  constexpr absl::string_view kRule = "1 to 128 letters, digits, '.', '_' or '-'";
  if (name.empty()) return MissingField("model", absl::StrCat("give a name of ", kRule));
  const auto allowed = [](char c) {
    return absl::ascii_isalnum(c) || c == '.' || c == '_' || c == '-';
  };
  if (name.size() <= kMaxNameLength && std::ranges::all_of(name, allowed)) return absl::OkStatus();
  return InvalidField("model", Quoted(name), "must be ", kRule);
}

absl::Status NoSuchModel(absl::string_view name, uint32_t version) {
  return absl::NotFoundError(
      version == 0 ? absl::StrCat("there is no trained model named \"", name, "\"")
                   : absl::StrCat("there is no version ", version, " of model \"", name, "\""));
}

absl::Status InVersion(absl::string_view name, uint32_t version, const absl::Status& error) {
  return {error.code(),
          absl::StrCat("version ", version, " of model \"", name, "\": ", error.message())};
}

absl::StatusOr<uint32_t> ReserveVersion(Session& transaction, absl::string_view name) {
  KTD_ASSIGN_OR_RETURN(const auto version, transaction.QueryInteger(R"sql(
      INSERT INTO ktd_names (name, last_reserved) VALUES ($1, 1)
      ON CONFLICT (name) DO UPDATE SET last_reserved = ktd_names.last_reserved + 1
      RETURNING last_reserved)sql",
                                                                    {name}));
  if (!std::in_range<uint32_t>(version.value_or(-1))) {
    return absl::OutOfRangeError(absl::StrCat("model \"", name, "\" has used up its versions"));
  }
  return static_cast<uint32_t>(*version);
}

absl::Status LockName(Session& transaction, absl::string_view name) {
  return transaction.Execute("UPDATE ktd_names SET newest = newest WHERE name = $1", {name});
}

absl::Status InsertVersion(Session& transaction, v1::Model& description, absl::string_view file) {
  const std::string& name = description.name();
  for (size_t part = 0; part * kChunkBytes < file.size(); ++part) {
    KTD_RETURN_IF_ERROR(transaction.Execute(
        "INSERT INTO ktd_chunks (name, version, part, data) VALUES ($1, $2, $3, $4)",
        {name, description.version(), static_cast<int64_t>(part),
         Blob{file.substr(part * kChunkBytes, kChunkBytes)}}));
  }
  KTD_RETURN_IF_ERROR(transaction.Query(
      R"sql(INSERT INTO ktd_versions (name, version, create_time, description)
            VALUES ($1, $2, {now}, $3) RETURNING create_time)sql",
      {name, description.version(), Blob{Seal(description)}},
      [&](const Row& row) { *description.mutable_create_time() = ToTimestamp(row.Integer(0)); }));
  return RecordChange(transaction, name, /*deletions=*/0);
}

absl::StatusOr<std::vector<uint32_t>> DeleteVersions(Session& transaction, absl::string_view name,
                                                     uint32_t lowest, uint32_t highest) {
  KTD_ASSIGN_OR_RETURN(std::vector<uint32_t> deleted,
                       QueryVersions(transaction,
                                     "DELETE FROM ktd_versions WHERE name = $1 AND version BETWEEN "
                                     "$2 AND $3 RETURNING version",
                                     {name, lowest, highest}));
  if (deleted.empty()) return deleted;
  KTD_RETURN_IF_ERROR(
      transaction.Execute("DELETE FROM ktd_chunks WHERE name = $1 AND version BETWEEN $2 AND $3",
                          {name, lowest, highest}));
  KTD_RETURN_IF_ERROR(RecordChange(transaction, name, /*deletions=*/1));
  std::ranges::sort(deleted);
  return deleted;
}

absl::StatusOr<uint32_t> EndOfDeletionStep(Session& session, absl::string_view name,
                                           uint32_t lowest, uint32_t highest) {
  KTD_ASSIGN_OR_RETURN(const auto end,
                       session.QueryInteger(R"sql(
      SELECT version FROM ktd_chunks WHERE name = $1 AND version BETWEEN $2 AND $3
      ORDER BY version, part LIMIT 1 OFFSET $4)sql",
                                            {name, lowest, highest, kPartsPerDeletion}));
  return static_cast<uint32_t>(end.value_or(highest));
}

absl::StatusOr<std::vector<uint32_t>> ReadVersionNumbers(Session& session, absl::string_view name) {
  return QueryVersions(
      session, "SELECT version FROM ktd_versions WHERE name = $1 ORDER BY version DESC", {name});
}

absl::StatusOr<v1::Model> ReadDescription(Session& session, absl::string_view name,
                                          uint32_t version) {
  std::optional<v1::Model> description;
  bool whole = false;
  KTD_RETURN_IF_ERROR(session.Query(
      R"sql(SELECT name, version, create_time, description FROM ktd_versions
            WHERE name = $1
              AND version = COALESCE(NULLIF($2, 0), (SELECT newest FROM ktd_names WHERE name = $1))
      )sql",
      {name, version},
      [&](const Row& row) { whole = ReadDescriptionRow(row, description.emplace()); }));
  if (!description) return NoSuchModel(name, version);
  if (!whole) {
    return InVersion(name, description->version(),
                     absl::DataLossError("its description is damaged"));
  }
  return *std::move(description);
}

absl::StatusOr<StoredFile> ReadModelFile(Session& session, absl::string_view name,
                                         uint32_t version) {
  while (true) {
    StoredFile file;
    KTD_ASSIGN_OR_RETURN(file.description, ReadDescription(session, name, version));
    const uint32_t found = file.description.version();
    int64_t parts = kPartsPerRead;
    for (int64_t first = 0; parts == kPartsPerRead; first += kPartsPerRead) {
      parts = 0;
      KTD_RETURN_IF_ERROR(session.Query(
          R"sql(SELECT data FROM ktd_chunks
                WHERE name = $1 AND version = $2 AND part >= $3 ORDER BY part LIMIT $4)sql",
          {name, found, first, kPartsPerRead}, [&](const Row& row) {
            absl::StrAppend(&file.bytes, row.Bytes(0));
            ++parts;
          }));
    }
    if (parts > 0) return file;
    // With no more parts, the version was deleted in between, unless a second look still finds it.
    const absl::Status second_look = ReadDescription(session, name, found).status();
    if (second_look.ok()) return file;
    if (!absl::IsNotFound(second_look)) return second_look;
  }
}

absl::Status ListNewestVersions(Session& session, absl::string_view after, ListingLimit limit,
                                DescriptionCallback visit) {
  return ListDescriptions(session, R"sql(
      SELECT v.* FROM (SELECT name, newest FROM ktd_names WHERE name > $2 AND newest > 0
                       ORDER BY name LIMIT $3) AS n
      JOIN ktd_versions AS v ON v.name = n.name AND v.version = n.newest)sql",
                          "name", {limit.bytes, after, limit.rows}, visit);
}

absl::Status ListVersions(Session& session, absl::string_view name, int64_t before,
                          ListingLimit limit, DescriptionCallback visit) {
  return ListDescriptions(session, R"sql(
      SELECT * FROM ktd_versions WHERE name = $2 AND version < $3
      ORDER BY version DESC LIMIT $4)sql",
                          "version DESC", {limit.bytes, name, before, limit.rows}, visit);
}

absl::StatusOr<NameState> ReadNameState(Session& session, absl::string_view name) {
  NameState state;
  KTD_RETURN_IF_ERROR(session.Query(
      "SELECT newest, revision, deletions FROM ktd_names WHERE name = $1", {name},
      [&](const Row& row) {
        state = {static_cast<uint32_t>(row.Integer(0)), row.Integer(1), row.Integer(2)};
      }));
  return state;
}

absl::StatusOr<int64_t> ReadRevision(Session& session) {
  KTD_ASSIGN_OR_RETURN(const auto revision, session.QueryInteger("SELECT revision FROM ktd_store"));
  return revision.value_or(0);
}

absl::StatusOr<std::vector<NameChange>> ReadChangesSince(Session& session, int64_t revision) {
  std::vector<NameChange> changes;
  KTD_RETURN_IF_ERROR(session.Query(
      "SELECT name, revision FROM ktd_names WHERE revision > $1 ORDER BY revision", {revision},
      [&](const Row& row) { changes.push_back({std::string(row.Bytes(0)), row.Integer(1)}); }));
  return changes;
}

}  // namespace kerneltd
