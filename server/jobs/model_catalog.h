#ifndef SERVER_JOBS_MODEL_CATALOG_H_
#define SERVER_JOBS_MODEL_CATALOG_H_

#include <string>

#include "absl/status/statusor.h"
#include "kerneltd/v1/models.pb.h"

namespace kerneltd {

class Database;
class JobFeed;
class ModelCache;

// The calls of ModelService, as models.proto describes them. They wait for the database.
// Thread-safe.
class ModelCatalog {
 public:
  // The references must outlive it.
  ModelCatalog(Database& database, ModelCache& cache, JobFeed& feed)
      : database_(database), cache_(cache), feed_(feed) {}

  absl::StatusOr<v1::Model> Get(const v1::ModelRequest& request);
  absl::StatusOr<v1::ListModelsResponse> List(const v1::ListModelsRequest& request);
  absl::StatusOr<v1::DeleteModelResponse> Delete(const v1::DeleteModelRequest& request);

  // The model file. DATA_LOSS if it is damaged.
  absl::StatusOr<std::string> Export(const v1::ModelRequest& request);
  // INVALID_ARGUMENT if `file` is not a sound model file; FAILED_PRECONDITION if it is a newer one.
  absl::StatusOr<v1::Model> Import(absl::string_view name, absl::string_view file);

 private:
  Database& database_;
  ModelCache& cache_;
  JobFeed& feed_;
};

}  // namespace kerneltd

#endif  // SERVER_JOBS_MODEL_CATALOG_H_
