#include "server/api/query_service.h"

#include "kerneltd/v1/queries.grpc.pb.h"
#include "proto/error_status.h"
#include "server/api/grpc_status.h"

namespace kerneltd {
namespace {

// gRPC also cancels a call whose deadline has passed.
std::function<absl::Status()> InterruptionOf(const grpc::CallbackServerContext* context) {
  return [context] {
    return context->IsCancelled() ? absl::CancelledError("the caller has left") : absl::OkStatus();
  };
}

// Reads a request only when the last reply is written, so a client that does not read its replies
// is held back by flow control. Deletes itself.
class PriceStreamReactor final
    : public grpc::ServerBidiReactor<v1::PriceRequest, v1::PriceResponse> {
 public:
  PriceStreamReactor(QueryHandler& queries, const grpc::CallbackServerContext* context)
      : queries_(queries), context_(context) {
    StartRead(&request_);
  }

  void OnReadDone(bool ok) override {
    if (!ok) return Finish(grpc::Status::OK);
    response_.Clear();
    queries_.Answer(request_, response_,
                    {InterruptionOf(context_), [this](const auto& status) { Reply(status); }});
  }

  void OnWriteDone(bool ok) override {
    ok ? StartRead(&request_) : Finish(grpc::Status::CANCELLED);
  }

  void OnDone() override { delete this; }

 private:
  void Reply(const absl::Status& status) {
    if (!status.ok()) {
      response_.Clear();
      *response_.mutable_error() = ToMessage(status);
    }
    StartWrite(&response_);
  }

  QueryHandler& queries_;
  const grpc::CallbackServerContext* context_;
  v1::PriceRequest request_;
  v1::PriceResponse response_;
};

class QueryService final : public v1::QueryService::CallbackService {
 public:
  explicit QueryService(QueryHandler& queries) : queries_(queries) {}

  grpc::ServerUnaryReactor* Price(grpc::CallbackServerContext* context,
                                  const v1::PriceRequest* request,
                                  v1::PriceResponse* response) override {
    return Answer(context, *request, *response);
  }

  grpc::ServerBidiReactor<v1::PriceRequest, v1::PriceResponse>* PriceStream(
      grpc::CallbackServerContext* context) override {
    return new PriceStreamReactor(queries_, context);
  }

  grpc::ServerUnaryReactor* GetExerciseRegions(grpc::CallbackServerContext* context,
                                               const v1::ExerciseRegionsRequest* request,
                                               v1::ExerciseRegionsResponse* response) override {
    return Answer(context, *request, *response);
  }

  grpc::ServerUnaryReactor* Evaluate(grpc::CallbackServerContext* context,
                                     const v1::EvaluateRequest* request,
                                     v1::EvaluateResponse* response) override {
    return Answer(context, *request, *response);
  }

  grpc::ServerUnaryReactor* PriceChain(grpc::CallbackServerContext* context,
                                       const v1::PriceChainRequest* request,
                                       v1::PriceChainResponse* response) override {
    return Answer(context, *request, *response);
  }

 private:
  template <typename Request, typename Response>
  grpc::ServerUnaryReactor* Answer(grpc::CallbackServerContext* context, const Request& request,
                                   Response& response) {
    // Unlike a reactor of our own, the default one ends a call without waking another thread.
    grpc::ServerUnaryReactor* reactor = context->DefaultReactor();
    queries_.Answer(request, response, {InterruptionOf(context), [reactor](const auto& status) {
                                          reactor->Finish(ToGrpc(status));
                                        }});
    return reactor;
  }

  QueryHandler& queries_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeQueryService(QueryHandler& queries) {
  return std::make_unique<QueryService>(queries);
}

}  // namespace kerneltd
