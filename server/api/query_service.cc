#include "server/api/query_service.h"

#include "kerneltd/v1/queries.grpc.pb.h"
#include "proto/error_status.h"
#include "server/api/gate.h"

namespace kerneltd {
namespace {

using RawStream = grpc::ServerBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer>;

// gRPC also cancels a call whose deadline has passed.
std::function<absl::Status()> InterruptionOf(const CallContext* context) {
  return [context] {
    return context->IsCancelled() ? absl::CancelledError("the caller has left") : absl::OkStatus();
  };
}

// Reads a request only when the last reply is written, so a client that does not read its replies
// is held back by flow control. Deletes itself.
class PriceStreamReactor final : public RawStream {
 public:
  PriceStreamReactor(QueryHandler& queries, const CallContext* context)
      : queries_(queries), context_(context) {
    StartRead(&bytes_);
  }

  void OnReadDone(bool ok) override {
    if (!ok) return Finish(grpc::Status::OK);
    if (const absl::Status parsed = ParseRequest(bytes_, request_); !parsed.ok()) {
      return Reply(parsed);
    }
    response_.Clear();
    queries_.Answer(request_, response_,
                    {InterruptionOf(context_), [this](const auto& status) { Reply(status); }});
  }

  void OnWriteDone(bool ok) override { ok ? StartRead(&bytes_) : Finish(grpc::Status::CANCELLED); }

  void OnDone() override { delete this; }

 private:
  void Reply(const absl::Status& status) {
    if (!status.ok()) {
      response_.Clear();
      *response_.mutable_error() = ToMessage(status);
    }
    bytes_ = ToBytes(response_);
    StartWrite(&bytes_);
  }

  QueryHandler& queries_;
  const CallContext* context_;
  // Of the request, and then of its reply.
  grpc::ByteBuffer bytes_;
  v1::PriceRequest request_;
  v1::PriceResponse response_;
};

using Methods = v1::QueryService;
using RawService = Methods::WithRawCallbackMethod_Price<Methods::WithRawCallbackMethod_PriceStream<
    Methods::WithRawCallbackMethod_GetExerciseRegions<Methods::WithRawCallbackMethod_Evaluate<
        Methods::WithRawCallbackMethod_PriceChain<Methods::Service>>>>>;

class QueryService final : public RawService {
 public:
  QueryService(const Gate& gate, QueryHandler& queries) : gate_(gate), queries_(queries) {}

  grpc::ServerUnaryReactor* Price(CallContext* context, const grpc::ByteBuffer* request,
                                  grpc::ByteBuffer* reply) override {
    return Answer<v1::PriceRequest, v1::PriceResponse>({context, request, reply});
  }
  grpc::ServerUnaryReactor* GetExerciseRegions(CallContext* context,
                                               const grpc::ByteBuffer* request,
                                               grpc::ByteBuffer* reply) override {
    return Answer<v1::ExerciseRegionsRequest, v1::ExerciseRegionsResponse>(
        {context, request, reply});
  }
  grpc::ServerUnaryReactor* Evaluate(CallContext* context, const grpc::ByteBuffer* request,
                                     grpc::ByteBuffer* reply) override {
    return Answer<v1::EvaluateRequest, v1::EvaluateResponse>({context, request, reply});
  }
  grpc::ServerUnaryReactor* PriceChain(CallContext* context, const grpc::ByteBuffer* request,
                                       grpc::ByteBuffer* reply) override {
    return Answer<v1::PriceChainRequest, v1::PriceChainResponse>({context, request, reply});
  }
  RawStream* PriceStream(CallContext* context) override {
    const absl::Status admitted = gate_.Authorize(Role::kRead, *context);
    if (!admitted.ok()) return new Refusal<RawStream>(admitted);
    return new PriceStreamReactor(queries_, context);
  }

 private:
  template <typename Request, typename Response>
  grpc::ServerUnaryReactor* Answer(const RawCall& raw) {
    return gate_.Unary<Request, Response>(Role::kRead, raw, [&](const auto& call) {
      queries_.Answer(
          call->request, call->response,
          {InterruptionOf(raw.context), [call](const auto& status) { call->Finish(status); }});
    });
  }

  const Gate gate_;
  QueryHandler& queries_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeQueryService(const Tokens& tokens, QueryHandler& queries) {
  return std::make_unique<QueryService>(Gate(tokens), queries);
}

}  // namespace kerneltd
