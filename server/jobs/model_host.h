#ifndef SERVER_JOBS_MODEL_HOST_H_
#define SERVER_JOBS_MODEL_HOST_H_

#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "server/jobs/host_options.h"
#include "server/store/stored_model.h"

namespace kerneltd {

class Database;
class JobQueue;
class ModelCatalog;

// Counts of events are this process's, since it started.
struct HostStatistics {
  // Whether the database took a write when it was last tried.
  bool store_reachable = true;
  // In the whole store, as of a second or two ago.
  int64_t jobs_queued = 0;
  // In this process.
  int64_t jobs_running = 0;
  uint64_t jobs_submitted = 0;
  uint64_t jobs_succeeded = 0;
  uint64_t jobs_failed = 0;
  uint64_t jobs_cancelled = 0;
  // Put back in the queue because their server died.
  uint64_t jobs_recovered = 0;
  double training_seconds = 0;

  uint64_t cache_bytes = 0;
  uint64_t cache_models = 0;
  uint64_t cache_hits = 0;
  uint64_t cache_misses = 0;
  uint64_t cache_evictions = 0;
};

// Everything between a request and the database: the job queue, its workers, the stored models and
// their cache. It logs through spdlog's default logger. Thread-safe.
class ModelHost {
 public:
  // Opens or creates the store and starts the workers. No error holds a password.
  static absl::StatusOr<std::unique_ptr<ModelHost>> Open(const HostOptions& options);
  // The same on a database that is already open, in place of `options.store`.
  static absl::StatusOr<std::unique_ptr<ModelHost>> Open(const HostOptions& options,
                                                         std::unique_ptr<Database> database);
  // Shuts down. No call into it may be in progress.
  virtual ~ModelHost() = default;

  // Version zero is the newest. Never waits: null if the answer needs the database.
  virtual std::shared_ptr<const StoredModel> FindModel(absl::string_view name,
                                                       uint32_t version) = 0;
  // The same, but reads the database if it must. INVALID_ARGUMENT for a bad name, NOT_FOUND,
  // DATA_LOSS for a damaged version, UNAVAILABLE without a database.
  virtual absl::StatusOr<std::shared_ptr<const StoredModel>> LoadModel(absl::string_view name,
                                                                       uint32_t version) = 0;

  // What ModelService and TrainingService do, free of gRPC.
  virtual ModelCatalog& models() = 0;
  virtual JobQueue& jobs() = 0;

  // Never waits for the database.
  virtual HostStatistics Statistics() const = 0;

  // Ends every watch with UNAVAILABLE, and hands running jobs back without costing them an
  // attempt. Takes at most five seconds, even if the database hangs. Other calls still work, so
  // call it before shutting the gRPC server down.
  virtual void Shutdown() = 0;
};

}  // namespace kerneltd

#endif  // SERVER_JOBS_MODEL_HOST_H_
