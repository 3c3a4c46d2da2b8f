#include "server/api/query_service.h"

#include "kerneltd/v1/queries.grpc.pb.h"
#include "proto/error_status.h"
#include "server/api/gate.h"

namespace kerneltd {
namespace {

using RawStream = grpc::ServerBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer>;

// Reads a request only when the last reply is written, so a client that does not read its replies
// is held back by flow control. Deletes itself.
class PriceStreamReactor final : public RawStream {
 public:
  PriceStreamReactor(const Gate& gate, QueryHandler& queries, CallContext& context)
      : gate_(gate), queries_(queries), call_(OpenCall::Of(context)) {
    StartRead(&bytes_);
  }

  void OnReadDone(bool ok) override {
    if (!ok) return Finish(grpc::Status::OK);
    gate_.Receive(std::make_shared<StreamedPrice>(*this), bytes_, [this](const auto& price) {
      queries_.Answer(price->request, price->response, price);
    });
  }

  void OnWriteDone(bool ok) override {
    call_.StopWaiting();
    bytes_.Clear();
    call_.memory().ShrinkTo(0);
    ok ? StartRead(&bytes_) : Finish(grpc::Status::CANCELLED);
  }

  void OnDone() override { delete this; }

 private:
  struct StreamedPrice final : Exchange<v1::PriceRequest, v1::PriceResponse> {
    explicit StreamedPrice(PriceStreamReactor& reactor)
        : Exchange(reactor.call_, reactor.bytes_), stream(reactor) {}

    void Finish(const absl::Status& status) override {
      if (const absl::Status held = status.ok() ? call.HoldReply(reply.Length()) : status;
          !held.ok()) {
        response.Clear();
        *response.mutable_error() = ToMessage(held);
        reply = ToBytes(response);
        call.WaitForClient(reply.Length());
      }
      stream.StartWrite(&reply);
    }

    PriceStreamReactor& stream;
  };

  const Gate& gate_;
  QueryHandler& queries_;
  OpenCall& call_;
  // Of the request, and then of its reply.
  grpc::ByteBuffer bytes_;
};

using Methods = v1::QueryService;
using RawService = Methods::WithRawCallbackMethod_Price<
    Methods::WithRawCallbackMethod_PriceStream<Methods::WithRawCallbackMethod_GetExerciseRegions<
        Methods::WithRawCallbackMethod_Evaluate<Methods::WithRawCallbackMethod_PriceChain<
            Methods::WithRawCallbackMethod_Simulate<Methods::Service>>>>>>;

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
  grpc::ServerUnaryReactor* Simulate(CallContext* context, const grpc::ByteBuffer* request,
                                     grpc::ByteBuffer* reply) override {
    return Answer<v1::SimulateRequest, v1::SimulateResponse>({context, request, reply});
  }
  grpc::ServerUnaryReactor* PriceChain(CallContext* context, const grpc::ByteBuffer* request,
                                       grpc::ByteBuffer* reply) override {
    return Answer<v1::PriceChainRequest, v1::PriceChainResponse>({context, request, reply});
  }
  RawStream* PriceStream(CallContext* context) override {
    const absl::Status admitted = gate_.Authorize(Role::kRead, *context);
    if (!admitted.ok()) return new Refusal<RawStream>(admitted);
    return new PriceStreamReactor(gate_, queries_, *context);
  }

 private:
  template <typename Request, typename Response>
  grpc::ServerUnaryReactor* Answer(const RawCall& raw) {
    return gate_.Unary<Request, Response>(Role::kRead, raw, [this](const auto& call) {
      queries_.Answer(call->request, call->response, call);
    });
  }

  const Gate gate_;
  QueryHandler& queries_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeQueryService(const Gate& gate, QueryHandler& queries) {
  return std::make_unique<QueryService>(gate, queries);
}

}  // namespace kerneltd
