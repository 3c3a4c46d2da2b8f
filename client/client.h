#ifndef CLIENT_CLIENT_H_
#define CLIENT_CLIENT_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "client/connection_options.h"
#include "kerneltd/v1/models.pb.h"
#include "kerneltd/v1/queries.pb.h"
#include "kerneltd/v1/training.pb.h"

namespace kerneltd {

// Prices over one open stream, which costs less per request than separate calls. It has no
// deadline, and serves one thread at a time.
class PriceStream {
 public:
  virtual ~PriceStream() = default;

  // The stream outlives a bad request. Once the connection has failed, so does every request.
  virtual absl::StatusOr<v1::PriceResponse> Price(const v1::PriceRequest& request) = 0;
};

// A blocking client of a KernelTD server. Thread-safe; copies share one connection.
//
// Errors carry the server's code and message, and any row at fault for RowOf, in
// core/support/error_details.h. A call that finds the server unavailable is repeated
// for `retry_for`, except those that say otherwise.
class Client {
 public:
  using JobObserver = std::function<void(const v1::Job&)>;

  // Does no I/O: the first call connects. INVALID_ARGUMENT if the options contradict each other or
  // would expose the token.
  static absl::StatusOr<Client> Create(ConnectionOptions options = {});

  // OK if the server is serving. Not repeated.
  absl::Status CheckHealth() const;

  // Submit, then Wait.
  absl::StatusOr<v1::Job> Train(v1::TrainRequest request, const JobObserver& observer = {}) const;
  // Returns once the job is stored. Makes up a `request_id` if there is none, so that a repeat
  // cannot queue a second job.
  absl::StatusOr<v1::Job> Submit(v1::TrainRequest request) const;
  // Returns the job once it has succeeded, or else the error that ended it. `observer` sees each
  // update. Outlasts a restart of the server.
  absl::StatusOr<v1::Job> Wait(const std::string& id, const JobObserver& observer = {}) const;
  absl::StatusOr<v1::Job> GetJob(const std::string& id) const;
  absl::StatusOr<v1::Job> CancelJob(const std::string& id) const;
  absl::StatusOr<v1::ListJobsResponse> ListJobs(const v1::ListJobsRequest& request) const;

  // Version zero is the newest.
  absl::StatusOr<v1::Model> GetModel(const std::string& name, uint32_t version = 0) const;
  absl::StatusOr<v1::ListModelsResponse> ListModels(const v1::ListModelsRequest& request) const;
  // Returns the bytes of a model file.
  absl::StatusOr<std::string> ExportModel(const std::string& name, uint32_t version = 0) const;
  // Not repeated: the first attempt may have taken effect.
  absl::StatusOr<v1::Model> ImportModel(const std::string& name, std::string_view file) const;
  // Not repeated either.
  absl::StatusOr<v1::DeleteModelResponse> DeleteModel(const v1::DeleteModelRequest& request) const;

  // One call each. client/batches.h splits batches that may be too large for one.
  absl::StatusOr<v1::PriceResponse> Price(const v1::PriceRequest& request) const;
  absl::StatusOr<v1::EvaluateResponse> Evaluate(const v1::EvaluateRequest& request) const;
  absl::StatusOr<v1::SimulateResponse> Simulate(const v1::SimulateRequest& request) const;
  absl::StatusOr<v1::PriceChainResponse> PriceChain(const v1::PriceChainRequest& request) const;
  absl::StatusOr<v1::ExerciseRegionsResponse> GetExerciseRegions(
      const std::string& name, uint32_t version = 0, std::optional<double> variance = {}) const;
  std::unique_ptr<PriceStream> OpenPriceStream() const;

 private:
  struct Stubs;

  explicit Client(std::shared_ptr<Stubs> stubs);

  std::shared_ptr<Stubs> stubs_;
};

}  // namespace kerneltd

#endif  // CLIENT_CLIENT_H_
