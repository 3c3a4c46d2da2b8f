#include "server/jobs/model_catalog.h"

#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/support/status_macros.h"
#include "server/jobs/job_feed.h"
#include "server/jobs/pager.h"
#include "server/messages/invalid_field.h"
#include "server/store/model_cache.h"
#include "server/store/model_file.h"

namespace kerneltd {
namespace {

// A zero or a false is what an unset variable sends, so neither may delete anything.
absl::Status CheckSelection(const v1::DeleteModelRequest& request) {
  switch (request.which_case()) {
    case v1::DeleteModelRequest::kVersion:
      if (request.version() > 0) return absl::OkStatus();
      return InvalidField("version", 0, "must be the number of the version to delete");
    case v1::DeleteModelRequest::kKeepNewest:
      if (request.keep_newest() > 0) return absl::OkStatus();
      return InvalidField("keep_newest", 0, "must be at least 1; all_versions deletes them all");
    case v1::DeleteModelRequest::kAllVersions:
      if (request.all_versions()) return absl::OkStatus();
      return InvalidField("all_versions", "false", "must be true if it is given");
    default:
      return MissingField("which", "give one of version, all_versions and keep_newest");
  }
}

// The versions from `lowest` to `highest`. None if the lowest is the higher.
struct VersionRange {
  int64_t lowest = 1;
  int64_t highest = 0;
};

// What one transaction did, and what it left for the next.
struct DeletionStep {
  JobRecords cancelled;
  std::vector<uint32_t> deleted;
  VersionRange rest;
};

absl::StatusOr<VersionRange> SelectVersions(Session& transaction,
                                            const v1::DeleteModelRequest& request) {
  if (request.has_version()) return VersionRange{request.version(), request.version()};
  KTD_ASSIGN_OR_RETURN(const auto stored, ReadVersionNumbers(transaction, request.model()));
  if (stored.empty() && request.has_keep_newest()) return NoSuchModel(request.model(), 0);
  if (stored.size() <= request.keep_newest()) return VersionRange{};
  return VersionRange{stored.back(), stored[request.keep_newest()]};
}

// Deletes the oldest of `range`. The first step has none, and takes it from the request.
absl::StatusOr<DeletionStep> DeleteOldest(Session& transaction,
                                          const v1::DeleteModelRequest& request,
                                          std::optional<VersionRange> range) {
  const std::string& name = request.model();
  KTD_RETURN_IF_ERROR(LockName(transaction, name));
  DeletionStep step;
  if (!range) {
    if (request.all_versions()) {
      KTD_ASSIGN_OR_RETURN(step.cancelled, CancelJobsOf(transaction, name));
    }
    KTD_ASSIGN_OR_RETURN(range, SelectVersions(transaction, request));
  }
  KTD_ASSIGN_OR_RETURN(const uint32_t end,
                       EndOfDeletionStep(transaction, name, range->lowest, range->highest));
  KTD_ASSIGN_OR_RETURN(step.deleted, DeleteVersions(transaction, name, range->lowest, end));
  step.rest = {int64_t{end} + 1, range->highest};
  return step;
}

}  // namespace

absl::StatusOr<v1::Model> ModelCatalog::Get(const v1::ModelRequest& request) {
  KTD_RETURN_IF_ERROR(CheckModelName(request.model()));
  KTD_ASSIGN_OR_RETURN(v1::Model description,
                       ReadDescription(database_, request.model(), request.version()));
  cache_.Expect(request.model(), description.version());
  return description;
}

absl::StatusOr<v1::ListModelsResponse> ModelCatalog::List(const v1::ListModelsRequest& request) {
  const std::string& name = request.model();
  if (!name.empty()) KTD_RETURN_IF_ERROR(CheckModelName(name));
  KTD_ASSIGN_OR_RETURN(Pager pager,
                       Pager::Create("models/" + name, request.page_size(), request.page_token()));
  v1::ListModelsResponse response;
  const auto add = [&](v1::Model model, size_t bytes) {
    const std::string key = name.empty() ? model.name() : absl::StrCat(model.version());
    if (pager.Takes(key, bytes)) *response.add_models() = std::move(model);
  };
  const std::string after = pager.cursor();
  const ListingLimit limit = {.rows = pager.rows_to_read(), .bytes = Pager::kMaxBytes};
  KTD_RETURN_IF_ERROR(name.empty()
                          ? ListNewestVersions(database_, after, limit, add)
                          : ListVersions(database_, name, pager.numeric_cursor(), limit, add));
  response.set_next_page_token(pager.NextToken());
  return response;
}

absl::StatusOr<v1::DeleteModelResponse> ModelCatalog::Delete(
    const v1::DeleteModelRequest& request) {
  KTD_RETURN_IF_ERROR(CheckModelName(request.model()));
  KTD_RETURN_IF_ERROR(CheckSelection(request));
  v1::DeleteModelResponse response;
  bool cancelled_jobs = false;
  std::optional<VersionRange> rest;
  do {
    DeletionStep step;
    KTD_RETURN_IF_ERROR(database_.Transact([&](Session& transaction) {
      KTD_ASSIGN_OR_RETURN(step, DeleteOldest(transaction, request, rest));
      return absl::OkStatus();
    }));
    cache_.Changed(request.model());
    // Their workers stop at the next poll, and cannot publish meanwhile.
    for (const JobRecord& job : step.cancelled) feed_.Announce(JobFeed::Event::kEnded, job);
    cancelled_jobs |= !step.cancelled.empty();
    response.mutable_deleted_versions()->Add(step.deleted.begin(), step.deleted.end());
    rest = step.rest;
  } while (rest->lowest <= rest->highest);
  if (response.deleted_versions().empty() && !cancelled_jobs && !request.has_keep_newest()) {
    return NoSuchModel(request.model(), request.version());
  }
  return response;
}

absl::StatusOr<std::string> ModelCatalog::Export(const v1::ModelRequest& request) {
  KTD_RETURN_IF_ERROR(CheckModelName(request.model()));
  KTD_ASSIGN_OR_RETURN(StoredFile file,
                       ReadModelFile(database_, request.model(), request.version()));
  const absl::Status whole = CheckModelFile(file.bytes);
  if (!whole.ok()) return InVersion(request.model(), file.description.version(), whole);
  return std::move(file.bytes);
}

absl::StatusOr<v1::Model> ModelCatalog::Import(absl::string_view name, absl::string_view file) {
  KTD_RETURN_IF_ERROR(CheckModelName(name));
  absl::StatusOr<StoredModel> decoded = DecodeModelFile(file);
  if (absl::IsDataLoss(decoded.status())) {
    return absl::InvalidArgumentError(
        absl::StrCat("data cannot be imported: ", decoded.status().message()));
  }
  if (!decoded.ok()) return decoded.status();
  const auto model = std::make_shared<StoredModel>(*std::move(decoded));
  v1::Model& description = model->description;
  description.set_name(std::string(name));
  KTD_RETURN_IF_ERROR(database_.TransactIfRoom([&](Session& transaction) {
    KTD_ASSIGN_OR_RETURN(const uint32_t version, ReserveVersion(transaction, name));
    description.set_version(version);
    return InsertVersion(transaction, description, file);
  }));
  cache_.Published(model);
  return description;
}

}  // namespace kerneltd
