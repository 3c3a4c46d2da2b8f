#ifndef SERVER_API_STORE_CALLS_H_
#define SERVER_API_STORE_CALLS_H_

#include <google/protobuf/message.h>
#include <grpcpp/server_context.h>
#include <grpcpp/support/server_callback.h>

#include <functional>
#include <utility>

#include "absl/status/statusor.h"
#include "server/api/grpc_status.h"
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

  // Finishes a unary call with what `(owner.*answer)(*request)` returns.
  template <typename Request, typename Response, typename Owner, typename Answer>
  grpc::ServerUnaryReactor* Unary(grpc::CallbackServerContext* context, const Request* request,
                                  Response* response, Owner& owner, Answer answer) {
    grpc::ServerUnaryReactor* reactor = context->DefaultReactor();
    const absl::Status posted = Post(*request, [=, &owner] {
      if (context->IsCancelled()) return reactor->Finish(grpc::Status::CANCELLED);
      absl::StatusOr<Response> result = (owner.*answer)(*request);
      if (!result.ok()) return reactor->Finish(ToGrpc(result.status()));
      *response = *std::move(result);
      reactor->Finish(grpc::Status::OK);
    });
    if (!posted.ok()) reactor->Finish(ToGrpc(posted));
    return reactor;
  }

 private:
  // A client may submit a whole queue's worth of jobs, and wait for each, all at once.
  static constexpr size_t kMaxWaiting = 20'000;

  WaitingRoom waiting_;
  ThreadPool pool_;
};

}  // namespace kerneltd

#endif  // SERVER_API_STORE_CALLS_H_
