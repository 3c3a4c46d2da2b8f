#ifndef SERVER_API_EXCHANGES_H_
#define SERVER_API_EXCHANGES_H_

#include <grpcpp/support/byte_buffer.h>
#include <grpcpp/support/server_callback.h>

#include <cstddef>
#include <utility>

#include "absl/status/statusor.h"
#include "server/api/grpc_status.h"
#include "server/api/message_bytes.h"
#include "server/api/open_calls.h"
#include "server/queries/query_handler.h"

namespace kerneltd {

// To parse or to write a column of numbers, mostly in touching fresh memory.
inline constexpr double kSecondsPerBinaryByte = 5e-10;

// One request of a gRPC call, and its reply.
template <typename Request, typename Response>
struct Exchange : Caller {
  // The encoded response goes to `reply_bytes`.
  Exchange(CallContext& context, grpc::ByteBuffer& reply_bytes)
      : call(OpenCall::Of(context)), reply(reply_bytes) {}

  Reservation& memory() final { return call.memory(); }
  QueryCost CostOfEncoding(size_t reply_bytes) const final {
    return {kSecondsPerBinaryByte * static_cast<double>(reply_bytes), reply_bytes};
  }
  absl::Status Interruption() const final { return call.Interruption(); }
  absl::Status Encode(const Executor&, absl::FunctionRef<absl::Status()>) final {
    reply = ToBytes(response);
    return absl::OkStatus();
  }

  OpenCall& call;
  grpc::ByteBuffer& reply;
  Request request;
  Response response;
};

// What gRPC gives a raw unary method.
struct RawCall {
  CallContext* context;
  const grpc::ByteBuffer* request;
  grpc::ByteBuffer* reply;
};

// A unary call. Once it is finished, the RawCall is gone.
template <typename Request, typename Response>
struct UnaryCall final : Exchange<Request, Response> {
  explicit UnaryCall(const RawCall& raw) : Exchange<Request, Response>(*raw.context, *raw.reply) {}

  void Finish(const absl::Status& status) override {
    reactor->Finish(ToGrpc(status.ok() ? this->call.HoldReply(this->reply.Length()) : status));
  }
  // Encodes and finishes, for a call that is not a query.
  void FinishWith(const absl::StatusOr<Response>& result) {
    if (result.ok()) this->reply = ToBytes(*result);
    Finish(result.status());
  }

  // Unlike a reactor of our own, the default one ends a call without waking another thread.
  grpc::ServerUnaryReactor* const reactor = this->call.DefaultReactor();
};

}  // namespace kerneltd

#endif  // SERVER_API_EXCHANGES_H_
