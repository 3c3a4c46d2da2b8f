#ifndef SERVER_API_STORE_CALLS_H_
#define SERVER_API_STORE_CALLS_H_

#include <google/protobuf/message.h>

#include <functional>
#include <memory>
#include <utility>

#include "absl/status/statusor.h"
#include "server/api/gate.h"
#include "server/queries/waiting_room.h"
#include "server/threads/thread_pool.h"

namespace kerneltd {

// Runs the calls that wait for the database, which gRPC's own threads must not.
class StoreCalls {
 public:
  StoreCalls(int threads, size_t max_waiting_bytes)
      : waiting_("calls to the store", kMaxWaiting, max_waiting_bytes),
        pool_({.threads = threads}) {}

  // RESOURCE_EXHAUSTED, and `task` is dropped, if too much is waiting.
  absl::Status Post(const google::protobuf::Message& request, std::function<void()> task) {
    return waiting_.Post(pool_, request.ByteSizeLong(), std::move(task));
  }

  // Finishes a UnaryCall with what `(owner.*answer)(call->request)` returns.
  template <typename Call, typename Owner, typename Method>
  void Answer(const std::shared_ptr<Call>& call, Owner& owner, Method answer) {
    const absl::Status posted = Post(call->request, [call, &owner, answer] {
      if (call->raw.context->IsCancelled()) return call->Finish(absl::CancelledError());
      auto result = (owner.*answer)(call->request);
      if (result.ok()) call->response = std::move(*result);
      call->Finish(result.status());
    });
    if (!posted.ok()) call->Finish(posted);
  }

  // The same for a call that has yet to pass `gate`.
  template <typename Owner, typename Request, typename Response>
  grpc::ServerUnaryReactor* Unary(const Gate& gate, Role needed, const RawCall& raw, Owner& owner,
                                  absl::StatusOr<Response> (Owner::*answer)(const Request&)) {
    return gate.Unary<Request, Response>(needed, raw,
                                         [&](const auto& call) { Answer(call, owner, answer); });
  }

 private:
  // A client may submit a whole queue's worth of jobs, and wait for each, all at once.
  static constexpr size_t kMaxWaiting = 20'000;

  WaitingRoom waiting_;
  ThreadPool pool_;
};

}  // namespace kerneltd

#endif  // SERVER_API_STORE_CALLS_H_
