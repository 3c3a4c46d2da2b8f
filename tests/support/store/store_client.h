#ifndef TESTS_SUPPORT_STORE_STORE_CLIENT_H_
#define TESTS_SUPPORT_STORE_STORE_CLIENT_H_

#include <string>

#include "tests/support/server/test_client.h"
#include "tests/support/server/test_server.h"
#include "tests/support/status_testing.h"

namespace kerneltd {

// A client for the length of one run of a server. Calls that return no status throw on an error.
class StoreClient : public TestClient {
 public:
  explicit StoreClient(const TestServer& server) : TestClient(server.address()) {}

  v1::Job Submit(const v1::TrainRequest& request) { return Must(Call(&Training::Train, request)); }
  v1::Job Get(const v1::Job& job) { return Must(Call(&Training::GetJob, IdOf(job))); }
  v1::Job Wait(const v1::Job& job) { return Must(Call(&Training::WaitJob, IdOf(job))); }
  v1::Job Cancel(const v1::Job& job) { return Must(Call(&Training::CancelJob, IdOf(job))); }
  bool StartsRunning(const v1::Job& job) {
    return Eventually([&] { return Get(job).state() == v1::JOB_STATE_RUNNING; });
  }

  // At today's spot.
  absl::StatusOr<v1::PriceResponse> Price(const std::string& model, uint32_t version = 0) {
    v1::PriceRequest request;
    request.set_model(model);
    request.set_version(version);
    return Call(&v1::QueryService::Stub::Price, request);
  }

  // `selection` is DeleteModelRequest's, in text format: "keep_newest: 2".
  absl::StatusOr<v1::DeleteModelResponse> Delete(const std::string& model,
                                                 const std::string& selection) {
    auto request = ParseText<v1::DeleteModelRequest>(selection);
    request.set_model(model);
    return Call(&v1::ModelService::Stub::DeleteModel, request);
  }

  // Whether a put can be trained and stored.
  bool Trains(const std::string& model) {
    const absl::StatusOr<v1::Job> job = TrainAndWait(PutRequest(model));
    return job.ok() && job->state() == v1::JOB_STATE_SUCCEEDED;
  }

  static v1::JobRequest IdOf(const v1::Job& job) {
    v1::JobRequest request;
    request.set_id(job.id());
    return request;
  }

 private:
  using Training = v1::TrainingService::Stub;
};

// Trains for this long on any machine.
inline v1::TrainRequest TimedRequest(const std::string& model, double seconds) {
  v1::TrainRequest request = EndlessRequest(model);
  request.mutable_solver()->set_time_limit_seconds(seconds);
  return request;
}

// Whether ktd_store_up comes to have this value. The server needs an --http_listen.
inline bool StoreUpBecomes(const TestServer& server, int value) {
  return Eventually([&] {
    const CommandResult metrics = RunCommand(
        {"curl", "--disable", "--silent", "--noproxy", "*", server.http_address() + "/metrics"});
    return metrics.out.find("\nktd_store_up " + std::to_string(value)) != std::string::npos;
  });
}

inline bool Logs(const TestServer& server, const std::string& text) {
  return server.log().find(text) != std::string::npos;
}

}  // namespace kerneltd

#endif  // TESTS_SUPPORT_STORE_STORE_CLIENT_H_
