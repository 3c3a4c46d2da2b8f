#ifndef SERVER_API_GATE_H_
#define SERVER_API_GATE_H_

#include <grpcpp/server_context.h>
#include <grpcpp/support/server_callback.h>

#include <memory>

#include "absl/status/status.h"
#include "server/access/tokens.h"
#include "server/api/grpc_status.h"
#include "server/api/message_bytes.h"

namespace kerneltd {

using CallContext = grpc::CallbackServerContext;

// What gRPC gives a raw unary method.
struct RawCall {
  CallContext* context;
  const grpc::ByteBuffer* request;
  grpc::ByteBuffer* reply;
};

// A unary call with its messages.
template <typename Request, typename Response>
struct UnaryCall {
  explicit UnaryCall(const RawCall& call) : raw(call) {}

  // Call exactly once. It sends `response` if `status` is OK, and `raw` is then gone.
  void Finish(const absl::Status& status) {
    if (status.ok()) *raw.reply = ToBytes(response);
    reactor->Finish(ToGrpc(status));
  }

  const RawCall raw;
  // Unlike a reactor of our own, the default one ends a call without waking another thread.
  grpc::ServerUnaryReactor* const reactor = raw.context->DefaultReactor();
  Request request;
  Response response;
};

// Ends a call of any shape at once. Deletes itself.
template <typename Reactor>
class Refusal final : public Reactor {
 public:
  explicit Refusal(const absl::Status& status) { this->Finish(ToGrpc(status)); }
  void OnDone() override { delete this; }
};

// Every call comes in through this: first its token is checked, and only then is its request
// parsed. So the services take raw bytes. For typed methods gRPC would parse whatever anyone sent,
// and answer a malformed request with a bare UNIMPLEMENTED.
//
// gRPC's own hooks do not serve here: an interceptor cannot stop a handler from running, and a
// metadata processor needs TLS, which a server behind a proxy may not have.
class Gate {
 public:
  // `tokens` must outlive it and its copies.
  explicit Gate(const Tokens& tokens) : tokens_(tokens) {}

  // For a call whose requests come later, on a stream.
  absl::Status Authorize(Role needed, const CallContext& context) const;

  absl::Status Admit(Role needed, const CallContext& context, const grpc::ByteBuffer& bytes,
                     google::protobuf::Message& request) const;

  // Refuses the call, or gives it to `start`, which must see that it is finished.
  template <typename Request, typename Response, typename Start>
  grpc::ServerUnaryReactor* Unary(Role needed, const RawCall& raw, Start start) const {
    const auto call = std::make_shared<UnaryCall<Request, Response>>(raw);
    if (const auto status = Admit(needed, *raw.context, *raw.request, call->request); status.ok()) {
      start(call);
    } else {
      call->Finish(status);
    }
    return call->reactor;
  }

 private:
  const Tokens& tokens_;
};

}  // namespace kerneltd

#endif  // SERVER_API_GATE_H_
