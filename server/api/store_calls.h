#ifndef SERVER_API_STORE_CALLS_H_
#define SERVER_API_STORE_CALLS_H_

#include <grpcpp/server_context.h>
#include <grpcpp/support/server_callback.h>

#include <functional>
#include <utility>

#include "absl/status/statusor.h"
#include "server/api/grpc_status.h"
#include "server/threads/thread_pool.h"

namespace kerneltd {

// Runs the calls that wait for the database, which gRPC's own threads must not.
class StoreCalls {
 public:
  explicit StoreCalls(int threads) : pool_({.threads = threads}) {}

  // RESOURCE_EXHAUSTED, and `task` is dropped, if too many are waiting.
  absl::Status Post(std::function<void()> task) {
    if (pool_.TryPost(std::move(task), kMaxWaiting)) return absl::OkStatus();
    return absl::ResourceExhaustedError(
        "too many calls are waiting for the store: try again later");
  }

  // Finishes a unary call with what `answer` returns, a StatusOr<Response>.
  template <typename Response, typename Answer>
  grpc::ServerUnaryReactor* Unary(grpc::CallbackServerContext* context, Response* response,
                                  Answer answer) {
    grpc::ServerUnaryReactor* reactor = context->DefaultReactor();
    const absl::Status posted = Post([=] {
      if (context->IsCancelled()) return reactor->Finish(grpc::Status::CANCELLED);
      absl::StatusOr<Response> result = answer();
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

  ThreadPool pool_;
};

}  // namespace kerneltd

#endif  // SERVER_API_STORE_CALLS_H_
