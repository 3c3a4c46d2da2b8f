#ifndef SERVER_STORE_MODEL_CACHE_H_
#define SERVER_STORE_MODEL_CACHE_H_

#include <cstdint>
#include <future>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <tuple>

#include "absl/container/node_hash_map.h"
#include "server/store/database.h"
#include "server/store/model_table.h"
#include "server/store/stored_model.h"

namespace kerneltd {

// The models in use, within a bound in bytes; the least recently used go first. One model that is
// larger than the bound is kept alone, since reading it for each query would take as much memory.
// Readers keep what they were given, whatever happens to the cache. Thread-safe.
class ModelCache {
 public:
  using Handle = std::shared_ptr<const StoredModel>;

  struct Statistics {
    uint64_t bytes = 0;
    uint64_t models = 0;
    uint64_t hits = 0;
    uint64_t misses = 0;
    uint64_t evictions = 0;
  };

  // `revision` is the store's at present. `database` must outlive the cache.
  ModelCache(Database& database, int64_t revision, uint64_t capacity_bytes)
      : database_(database), capacity_(capacity_bytes), followed_revision_(revision) {}

  // Version zero is the newest. Never waits for the database: null on a miss.
  Handle Find(absl::string_view name, uint32_t version);
  // Reads the database on a miss, once for all who miss together.
  absl::StatusOr<Handle> Load(absl::string_view name, uint32_t version);

  // A writer calls one of these after its commit, so that the next query sees the change. A
  // published model pushes others out only if it replaces one that was in use.
  void Published(Handle model);
  void Changed(absl::string_view name);

  // Catches up if it has not yet seen this version, which is known to be committed.
  void Expect(absl::string_view name, uint32_t version);

  // Applies the changes that anyone has made since the last call. For one thread at a time.
  absl::Status FollowChanges();

  Statistics statistics() const;

 private:
  struct Entry {
    Handle model;
    uint64_t bytes = 0;
    bool used = false;
  };
  // Most recently used first. What leaves the cache moves to another such list, to be freed
  // outside the lock.
  using Entries = std::list<Entry>;
  struct Name {
    NameState state;
    // Never empty.
    std::map<uint32_t, Entries::iterator> versions;
  };

  absl::StatusOr<Handle> Read(absl::string_view name, uint32_t version, int64_t deletions);
  // Brings `name` up to date with the database, and adds `arrival` if it still exists.
  absl::Status Synchronise(absl::string_view name, Entry arrival);
  std::optional<NameState> CachedState(absl::string_view name) const;
  void Forget(absl::string_view name);

  // These need `mutex_`.
  bool IsInDemand(const Entry& entry, const NameState& state) const;
  void Add(Entry& entry, const NameState& state, Entries& removed);
  void Remove(Entries::iterator entry, Entries& removed);
  void RemoveIf(absl::string_view name, absl::FunctionRef<bool(uint32_t)> unwanted,
                Entries& removed);

  Database& database_;
  const uint64_t capacity_;

  // Held from reading a name's state to applying it, so that an old state never replaces a new one.
  std::mutex synchronise_mutex_;
  int64_t followed_revision_;

  // Never held while waiting or freeing a model.
  mutable std::mutex mutex_;
  Entries entries_;
  absl::node_hash_map<std::string, Name> names_;
  // By name, version and count of deletions: a call must not join a read that began before a
  // deletion which the caller has seen.
  std::map<std::tuple<std::string, uint32_t, int64_t>, std::shared_future<absl::StatusOr<Handle>>>
      reads_;
  Statistics statistics_;
};

}  // namespace kerneltd

#endif  // SERVER_STORE_MODEL_CACHE_H_
