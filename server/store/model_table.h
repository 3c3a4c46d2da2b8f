#ifndef SERVER_STORE_MODEL_TABLE_H_
#define SERVER_STORE_MODEL_TABLE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "kerneltd/v1/models.pb.h"
#include "server/store/database.h"

namespace kerneltd {

// The SQL for model names and versions. The functions that write need a transaction. To rule out
// deadlock, every transaction locks in one order: a name, then jobs, then the store's revision.

// INVALID_ARGUMENT unless `name` is what TrainRequest.model allows.
absl::Status CheckModelName(absl::string_view name);

// NOT_FOUND, in words that fit version zero too.
absl::Status NoSuchModel(absl::string_view name, uint32_t version);

// `error`, saying which version it is about.
absl::Status InVersion(absl::string_view name, uint32_t version, const absl::Status& error);

// Locks the name, and returns a version number that it has never had.
absl::StatusOr<uint32_t> ReserveVersion(Session& transaction, absl::string_view name);
absl::Status LockName(Session& transaction, absl::string_view name);

// Stores `file` under the name and version in `description`, and sets its `create_time`. The name
// must be locked.
absl::Status InsertVersion(Session& transaction, v1::Model& description, absl::string_view file);

// Deletes the versions from `lowest` to `highest`, and returns them in ascending order. The name
// must be locked.
absl::StatusOr<std::vector<uint32_t>> DeleteVersions(Session& transaction, absl::string_view name,
                                                     uint32_t lowest, uint32_t highest);

// How far from `lowest` towards `highest` one transaction should delete, so that it is short and
// fits on a full disk.
absl::StatusOr<uint32_t> EndOfDeletionStep(Session& session, absl::string_view name,
                                           uint32_t lowest, uint32_t highest);

// Newest first.
absl::StatusOr<std::vector<uint32_t>> ReadVersionNumbers(Session& session, absl::string_view name);

// Version zero is the newest. NOT_FOUND, or DATA_LOSS if it is damaged.
absl::StatusOr<v1::Model> ReadDescription(Session& session, absl::string_view name,
                                          uint32_t version);

struct StoredFile {
  v1::Model description;
  // Not checked yet.
  std::string bytes;
};
absl::StatusOr<StoredFile> ReadModelFile(Session& session, absl::string_view name,
                                         uint32_t version);

struct ListingLimit {
  int64_t rows = 0;
  // A description that follows more than this many bytes of others stays in the database.
  int64_t bytes = 0;
};
// A description that is damaged or past the limit comes as only its name, version and time, so that
// a damaged one can be seen and deleted. `bytes` is at least its size, both as given and as stored.
using DescriptionCallback = absl::FunctionRef<void(v1::Model, size_t bytes)>;
// The newest version of each model whose name follows `after`, in order of name.
absl::Status ListNewestVersions(Session& session, absl::string_view after, ListingLimit limit,
                                DescriptionCallback visit);
// The versions of one model that are older than `before`, newest first.
absl::Status ListVersions(Session& session, absl::string_view name, int64_t before,
                          ListingLimit limit, DescriptionCallback visit);

// The store's revision rises with each published or deleted version, in the order of the commits.
struct NameState {
  // Zero if it has no version.
  uint32_t newest = 0;
  // The store's revision at the name's last change.
  int64_t revision = 0;
  // How many times versions of it were deleted.
  int64_t deletions = 0;
};
absl::StatusOr<NameState> ReadNameState(Session& session, absl::string_view name);
absl::StatusOr<int64_t> ReadRevision(Session& session);

struct NameChange {
  std::string name;
  int64_t revision = 0;
};
// In order of revision.
absl::StatusOr<std::vector<NameChange>> ReadChangesSince(Session& session, int64_t revision);

}  // namespace kerneltd

#endif  // SERVER_STORE_MODEL_TABLE_H_
