#include "server/store/model_cache.h"

#include <algorithm>
#include <vector>

#include "core/support/status_macros.h"
#include "server/store/model_file.h"

namespace kerneltd {
namespace {

// The nodes that index an entry, with the allocator's own overhead.
constexpr uint64_t kEntryOverheadBytes = 1024;

// A new model is often queried next, but a server that only trains should not fill its cache. So
// one that nobody has asked for is kept only while the cache is within this fraction of its bound.
constexpr uint64_t kSpeculativeShare = 16;

uint64_t BytesOf(const StoredModel& stored) {
  return stored.model->bytes() + stored.description.SpaceUsedLong() + kEntryOverheadBytes;
}

}  // namespace

ModelCache::Handle ModelCache::Find(absl::string_view name, uint32_t version) {
  const std::lock_guard lock(mutex_);
  const auto cached = names_.find(name);
  if (cached == names_.end()) return nullptr;
  const auto& [state, versions] = cached->second;
  const auto found = versions.find(version == 0 ? state.newest : version);
  if (found == versions.end()) return nullptr;
  const auto entry = found->second;
  entries_.splice(entries_.begin(), entries_, entry);
  entry->used = true;
  ++statistics_.hits;
  return entry->model;
}

absl::StatusOr<ModelCache::Handle> ModelCache::Load(absl::string_view name, uint32_t version) {
  if (Handle model = Find(name, version)) return model;
  KTD_RETURN_IF_ERROR(CheckModelName(name));
  while (true) {
    // Only reads of a numbered version are shared: "the newest" may change while one goes on.
    KTD_ASSIGN_OR_RETURN(const NameState state, ReadNameState(database_, name));
    const uint32_t wanted = version == 0 ? state.newest : version;
    if (wanted == 0 || wanted > state.newest) return NoSuchModel(name, version);
    absl::StatusOr<Handle> model = Read(name, wanted, state.deletions);
    if (version != 0 || !absl::IsNotFound(model.status())) return model;
    KTD_ASSIGN_OR_RETURN(const NameState later, ReadNameState(database_, name));
    if (later.revision == state.revision) return model;
  }
}

absl::StatusOr<ModelCache::Handle> ModelCache::Read(absl::string_view name, uint32_t version,
                                                    int64_t deletions) {
  if (Handle model = Find(name, version)) return model;
  std::promise<absl::StatusOr<Handle>> promise;
  std::unique_lock lock(mutex_);
  ++statistics_.misses;
  const auto [read, first] =
      reads_.try_emplace({std::string(name), version, deletions}, promise.get_future());
  const auto result = read->second;
  lock.unlock();
  if (!first) return result.get();

  promise.set_value([&]() -> absl::StatusOr<Handle> {
    KTD_ASSIGN_OR_RETURN(StoredFile file, ReadModelFile(database_, name, version));
    absl::StatusOr<StoredModel> decoded = DecodeModelFile(file.bytes);
    if (!decoded.ok()) return InVersion(name, version, decoded.status());
    decoded->description = std::move(file.description);
    const Handle model = std::make_shared<StoredModel>(*std::move(decoded));
    // If the database fails now, the model is still right for this call; it only is not kept.
    Synchronise(name, {model, BytesOf(*model), /*used=*/true}).IgnoreError();
    return model;
  }());
  lock.lock();
  reads_.erase(read);
  return result.get();
}

void ModelCache::Published(Handle model) {
  const std::string& name = model->description.name();
  if (!Synchronise(name, {model, BytesOf(*model)}).ok()) Forget(name);
}

void ModelCache::Changed(absl::string_view name) {
  if (!Synchronise(name, {}).ok()) Forget(name);
}

void ModelCache::Expect(absl::string_view name, uint32_t version) {
  const std::optional<NameState> cached = CachedState(name);
  if (cached && cached->newest < version) Synchronise(name, {}).IgnoreError();
}

absl::Status ModelCache::FollowChanges() {
  KTD_ASSIGN_OR_RETURN(const auto changes, ReadChangesSince(database_, followed_revision_));
  for (const NameChange& change : changes) {
    const std::optional<NameState> cached = CachedState(change.name);
    if (!cached || cached->revision < change.revision) {
      KTD_RETURN_IF_ERROR(Synchronise(change.name, {}));
    }
    followed_revision_ = change.revision;
  }
  return absl::OkStatus();
}

ModelCache::Statistics ModelCache::statistics() const {
  const std::lock_guard lock(mutex_);
  return statistics_;
}

absl::Status ModelCache::Synchronise(absl::string_view name, Entry arrival) {
  Entries removed;
  const std::lock_guard in_order(synchronise_mutex_);
  const std::optional<NameState> cached = CachedState(name);
  if (!cached && arrival.model == nullptr) return absl::OkStatus();
  KTD_ASSIGN_OR_RETURN(const NameState state, ReadNameState(database_, name));

  // A name may have thousands of versions, so they are listed only if some may be gone.
  const bool arrival_may_be_gone = arrival.model != nullptr && state.deletions > 0 &&
                                   arrival.model->description.version() != state.newest;
  std::optional<std::vector<uint32_t>> stored;
  if (arrival_may_be_gone || (cached && cached->deletions != state.deletions)) {
    KTD_ASSIGN_OR_RETURN(stored, ReadVersionNumbers(database_, name));
  }
  const auto is_gone = [&](uint32_t version) {
    return stored && !std::ranges::binary_search(*stored, version, std::greater());
  };

  const std::lock_guard lock(mutex_);
  if (stored) RemoveIf(name, is_gone, removed);
  if (arrival.model != nullptr && !is_gone(arrival.model->description.version())) {
    Add(arrival, state, removed);
  }
  if (const auto kept = names_.find(name); kept != names_.end()) kept->second.state = state;
  return absl::OkStatus();
}

std::optional<NameState> ModelCache::CachedState(absl::string_view name) const {
  const std::lock_guard lock(mutex_);
  const auto cached = names_.find(name);
  return cached == names_.end() ? std::nullopt : std::optional(cached->second.state);
}

void ModelCache::Forget(absl::string_view name) {
  Entries removed;
  const std::lock_guard in_order(synchronise_mutex_);
  const std::lock_guard lock(mutex_);
  RemoveIf(name, [](uint32_t) { return true; }, removed);
}

bool ModelCache::IsInDemand(const Entry& entry, const NameState& state) const {
  const v1::Model& description = entry.model->description;
  const auto cached = names_.find(description.name());
  if (entry.used || cached == names_.end()) return entry.used;
  const Name& name = cached->second;
  const auto replaced = name.versions.find(name.state.newest);
  return description.version() == state.newest && replaced != name.versions.end() &&
         replaced->second->used;
}

void ModelCache::Add(Entry& entry, const NameState& state, Entries& removed) {
  const bool in_demand = IsInDemand(entry, state);
  if (!in_demand && statistics_.bytes + entry.bytes > capacity_ / kSpeculativeShare) return;
  const v1::Model& description = entry.model->description;
  const auto [slot, added] = names_[description.name()].versions.try_emplace(description.version());
  if (!added) return;
  statistics_.bytes += entry.bytes;
  ++statistics_.models;
  slot->second = entries_.insert(in_demand ? entries_.begin() : entries_.end(), std::move(entry));
  while (statistics_.bytes > capacity_ && entries_.size() > 1) {
    Remove(std::prev(entries_.end()), removed);
    ++statistics_.evictions;
  }
}

void ModelCache::Remove(Entries::iterator entry, Entries& removed) {
  const auto name = names_.find(entry->model->description.name());
  name->second.versions.erase(entry->model->description.version());
  if (name->second.versions.empty()) names_.erase(name);
  statistics_.bytes -= entry->bytes;
  --statistics_.models;
  removed.splice(removed.end(), entries_, entry);
}

void ModelCache::RemoveIf(absl::string_view name, absl::FunctionRef<bool(uint32_t)> unwanted,
                          Entries& removed) {
  const auto cached = names_.find(name);
  if (cached == names_.end()) return;
  std::vector<Entries::iterator> leaving;
  for (const auto& [version, entry] : cached->second.versions) {
    if (unwanted(version)) leaving.push_back(entry);
  }
  for (const auto entry : leaving) Remove(entry, removed);
}

}  // namespace kerneltd
