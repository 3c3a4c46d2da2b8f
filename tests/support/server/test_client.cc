#include "tests/support/server/test_client.h"

#include <grpcpp/create_channel.h>

#include <chrono>
#include <utility>

#include "core/support/status_macros.h"

namespace kerneltd {

absl::Status FromGrpc(const grpc::Status& status) {
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

TestClient::TestClient(const std::string& address, std::string token,
                       std::shared_ptr<grpc::ChannelCredentials> credentials)
    : token_(std::move(token)) {
  if (credentials == nullptr) credentials = grpc::InsecureChannelCredentials();
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  // A shared connection would bring along its back-off from a server that has since restarted.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  channel_ = grpc::CreateCustomChannel(address, credentials, arguments);
  stubs_ = {v1::TrainingService::NewStub(channel_), v1::ModelService::NewStub(channel_),
            v1::QueryService::NewStub(channel_)};
}

absl::StatusOr<v1::Job> TestClient::TrainAndWait(const v1::TrainRequest& request) {
  KTD_ASSIGN_OR_RETURN(const v1::Job job, Call(&v1::TrainingService::Stub::Train, request));
  v1::JobRequest wait;
  wait.set_id(job.id());
  return Call(&v1::TrainingService::Stub::WaitJob, wait);
}

std::unique_ptr<grpc::ClientContext> TestClient::Context() const {
  auto context = std::make_unique<grpc::ClientContext>();
  context->set_deadline(std::chrono::system_clock::now() + std::chrono::minutes(1));
  if (!token_.empty()) context->AddMetadata("authorization", "Bearer " + token_);
  return context;
}

}  // namespace kerneltd
