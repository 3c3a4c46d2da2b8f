#ifndef TESTS_SUPPORT_SERVER_BACKGROUND_CALLS_H_
#define TESTS_SUPPORT_SERVER_BACKGROUND_CALLS_H_

#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "tests/support/server/test_client.h"

namespace kerneltd {

// Copies of one query, made at once on a connection of their own. Those still open are cancelled
// when this is destroyed.
class BackgroundCalls {
 public:
  template <typename Request, typename Response>
  BackgroundCalls(const std::string& address, int count,
                  grpc::Status (v1::QueryService::Stub::*method)(grpc::ClientContext*,
                                                                 const Request&, Response*),
                  Request request, const std::string& token = "")
      : client_(address, token) {
    const auto shared = std::make_shared<const Request>(std::move(request));
    for (int call = 0; call < count; ++call) {
      grpc::ClientContext* context = contexts_.emplace_back(client_.Context()).get();
      threads_.emplace_back([this, method, shared, context] {
        Response ignored;
        const grpc::Status status = (client_.queries().*method)(context, *shared, &ignored);
        const std::lock_guard lock(mutex_);
        outcomes_.push_back(FromGrpc(status));
      });
    }
  }
  ~BackgroundCalls() {
    for (const auto& context : contexts_) context->TryCancel();
  }

  // Of those that have ended, in that order.
  std::vector<absl::Status> outcomes() const {
    const std::lock_guard lock(mutex_);
    return outcomes_;
  }
  std::vector<absl::Status> AwaitAll() {
    threads_.clear();
    return outcomes();
  }

 private:
  TestClient client_;
  std::vector<std::unique_ptr<grpc::ClientContext>> contexts_;
  mutable std::mutex mutex_;
  std::vector<absl::Status> outcomes_;
  std::vector<std::jthread> threads_;
};

}  // namespace kerneltd

#endif  // TESTS_SUPPORT_SERVER_BACKGROUND_CALLS_H_
