#ifndef SERVER_API_STORE_CALLS_H_
#define SERVER_API_STORE_CALLS_H_

#include <functional>
#include <memory>
#include <utility>

#include "absl/status/statusor.h"
#include "server/api/gate.h"
#include "server/threads/thread_pool.h"

namespace kerneltd {

// Runs the calls that wait for the database, which gRPC's own threads must not. Each holds memory
// from the gate, so the budget bounds how many may wait.
class StoreCalls {
 public:
  explicit StoreCalls(int threads) : pool_({.threads = threads}) {}

  void Post(std::function<void()> task) { pool_.Post(std::move(task)); }

  // Finishes a UnaryCall with what `(owner.*answer)(call->request)` returns.
  template <typename Call, typename Owner, typename Method>
  void Answer(const std::shared_ptr<Call>& call, Owner& owner, Method answer) {
    Post([call, &owner, answer] {
      const absl::Status left = call->Interruption();
      left.ok() ? call->FinishWith((owner.*answer)(call->request)) : call->Finish(left);
    });
  }

  // The same for a call that has yet to pass `gate`.
  template <typename Owner, typename Request, typename Response>
  grpc::ServerUnaryReactor* Unary(const Gate& gate, Role needed, const RawCall& raw, Owner& owner,
                                  absl::StatusOr<Response> (Owner::*answer)(const Request&)) {
    return gate.Unary<Request, Response>(
        needed, raw, [this, &owner, answer](const auto& call) { Answer(call, owner, answer); });
  }

 private:
  ThreadPool pool_;
};

}  // namespace kerneltd

#endif  // SERVER_API_STORE_CALLS_H_
