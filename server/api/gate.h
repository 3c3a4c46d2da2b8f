#ifndef SERVER_API_GATE_H_
#define SERVER_API_GATE_H_

#include <grpcpp/server_context.h>
#include <grpcpp/support/server_callback.h>

#include <memory>
#include <utility>

#include "absl/status/status.h"
#include "server/access/tokens.h"
#include "server/api/exchanges.h"
#include "server/api/grpc_status.h"
#include "server/api/open_calls.h"
#include "server/threads/scheduler.h"

namespace kerneltd {

// Ends a call of any shape at once. Deletes itself.
template <typename Reactor>
class Refusal final : public Reactor {
 public:
  explicit Refusal(const absl::Status& status) { this->Finish(ToGrpc(status)); }
  void OnDone() override { delete this; }
};

// Every call comes in through this: first its token is checked, then its memory is reserved, and
// only then is its request parsed. So the services take raw bytes. For typed methods gRPC would
// parse whatever anyone sent, and answer a malformed request with a bare UNIMPLEMENTED.
//
// gRPC's own hooks do not serve here: an interceptor cannot stop a handler from running, and a
// metadata processor needs TLS, which a server behind a proxy may not have.
class Gate {
 public:
  // The arguments must outlive it and its copies.
  Gate(const Tokens& tokens, Scheduler& scheduler) : tokens_(tokens), scheduler_(scheduler) {}

  // For a call whose requests come later, on a stream.
  absl::Status Authorize(Role needed, const CallContext& context) const;

  // For a request that only names something, and so is parsed on this thread.
  absl::Status Admit(Role needed, CallContext& context, const grpc::ByteBuffer& bytes,
                     google::protobuf::Message& request) const;

  // Parses the request of an authorized Exchange, in the scheduler if it is long. Then finishes the
  // exchange with an error, or gives it to `start`, which must see that it is finished.
  template <typename Exchange, typename Start>
  void Receive(const std::shared_ptr<Exchange>& exchange, const grpc::ByteBuffer& bytes,
               Start start) const {
    scheduler_.RunOrSubmit(
        kSecondsPerBinaryByte * static_cast<double>(bytes.Length()),
        [&call = exchange->call] { return call.Interruption(); },
        [&parsed = *exchange, &bytes] { return Parse(parsed.call, bytes, parsed.request); },
        [exchange, start](const absl::Status& status) {
          status.ok() ? start(exchange) : exchange->Finish(status);
        });
  }

  // The same for a unary call that has yet to be authorized.
  template <typename Request, typename Response, typename Start>
  grpc::ServerUnaryReactor* Unary(Role needed, const RawCall& raw, Start start) const {
    const auto call = std::make_shared<UnaryCall<Request, Response>>(raw);
    const absl::Status authorized = Authorize(needed, *raw.context);
    authorized.ok() ? Receive(call, *raw.request, std::move(start)) : call->Finish(authorized);
    return call->reactor;
  }

 private:
  static absl::Status Parse(OpenCall& call, const grpc::ByteBuffer& bytes,
                            google::protobuf::Message& request);

  const Tokens& tokens_;
  Scheduler& scheduler_;
};

}  // namespace kerneltd

#endif  // SERVER_API_GATE_H_
