#ifndef TESTS_SUPPORT_SERVER_TEST_CLIENT_H_
#define TESTS_SUPPORT_SERVER_TEST_CLIENT_H_

#include <grpcpp/security/credentials.h>

#include <memory>
#include <string>
#include <tuple>

#include "absl/status/statusor.h"
#include "kerneltd/v1/models.grpc.pb.h"
#include "kerneltd/v1/queries.grpc.pb.h"
#include "kerneltd/v1/training.grpc.pb.h"
#include "tests/support/server/test_requests.h"

namespace kerneltd {

absl::Status FromGrpc(const grpc::Status& status);

// The generated stubs on a connection of their own. Safe to share between threads.
class TestClient {
 public:
  // Null credentials mean no TLS.
  explicit TestClient(const std::string& address, std::string token = "",
                      std::shared_ptr<grpc::ChannelCredentials> credentials = nullptr);

  // Makes a unary call of any service: Call(&v1::QueryService::Stub::Price, request).
  template <typename Stub, typename Request, typename Response>
  absl::StatusOr<Response> Call(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                             Response*),
                                const Request& request) {
    Response response;
    const grpc::Status status = (stub<Stub>().*method)(Context().get(), request, &response);
    if (!status.ok()) return FromGrpc(status);
    return response;
  }

  // Returns the job once it has ended, however it ended.
  absl::StatusOr<v1::Job> TrainAndWait(const v1::TrainRequest& request);

  // For streams: carries the token and a deadline of a minute.
  std::unique_ptr<grpc::ClientContext> Context() const;
  v1::TrainingService::Stub& training() { return stub<v1::TrainingService::Stub>(); }
  v1::ModelService::Stub& models() { return stub<v1::ModelService::Stub>(); }
  v1::QueryService::Stub& queries() { return stub<v1::QueryService::Stub>(); }
  const std::shared_ptr<grpc::Channel>& channel() const { return channel_; }

 private:
  template <typename Stub>
  Stub& stub() {
    return *std::get<std::unique_ptr<Stub>>(stubs_);
  }

  std::string token_;
  std::shared_ptr<grpc::Channel> channel_;
  std::tuple<std::unique_ptr<v1::TrainingService::Stub>, std::unique_ptr<v1::ModelService::Stub>,
             std::unique_ptr<v1::QueryService::Stub>>
      stubs_;
};

}  // namespace kerneltd

#endif  // TESTS_SUPPORT_SERVER_TEST_CLIENT_H_
