// The floor for ktd-server's calls: a bare gRPC server, tuned the same way, that replies with as
// many numbers as a request's `version` says. It prints its loopback port.

#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <iostream>

#include "kerneltd/v1/queries.grpc.pb.h"
#include "tests/benchmarks/interfaces/server_tuning.h"

namespace kerneltd {
namespace {

void Echo(const v1::PriceRequest& request, v1::PriceResponse& response) {
  response.mutable_price()->Resize(static_cast<int>(request.version()), 0);
}

class EchoStream final : public grpc::ServerBidiReactor<v1::PriceRequest, v1::PriceResponse> {
 public:
  EchoStream() { StartRead(&request_); }

  void OnReadDone(bool ok) override {
    if (!ok) return Finish(grpc::Status::OK);
    Echo(request_, response_);
    StartWrite(&response_);
  }
  void OnWriteDone(bool) override { StartRead(&request_); }
  void OnDone() override { delete this; }

 private:
  v1::PriceRequest request_;
  v1::PriceResponse response_;
};

class EchoService final : public v1::QueryService::CallbackService {
 public:
  grpc::ServerUnaryReactor* Price(grpc::CallbackServerContext* context,
                                  const v1::PriceRequest* request,
                                  v1::PriceResponse* response) override {
    Echo(*request, *response);
    grpc::ServerUnaryReactor* reactor = context->DefaultReactor();
    reactor->Finish(grpc::Status::OK);
    return reactor;
  }

  grpc::ServerBidiReactor<v1::PriceRequest, v1::PriceResponse>* PriceStream(
      grpc::CallbackServerContext*) override {
    return new EchoStream;
  }
};

}  // namespace
}  // namespace kerneltd

int main() {
  kerneltd::TuneLikeTheServer();
  kerneltd::EchoService service;
  int port = 0;
  grpc::ServerBuilder builder;
  builder.SetMaxReceiveMessageSize(-1);
  builder.AddChannelArgument(GRPC_ARG_ENABLE_CHANNELZ, 0);
  builder.AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(), &port);
  builder.RegisterService(&service);
  const auto server = builder.BuildAndStart();
  std::cout << port << std::endl;
  server->Wait();
}
