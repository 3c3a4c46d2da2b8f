#ifndef SERVER_API_OPEN_CALLS_H_
#define SERVER_API_OPEN_CALLS_H_

#include <grpcpp/generic/async_generic_service.h>
#include <grpcpp/server_context.h>

#include <atomic>

namespace kerneltd {

// Counts a server's calls in progress, by the contexts that gRPC takes for them.
class OpenCalls final : public grpc::ContextAllocator {
 public:
  int count() const { return count_; }

  grpc::CallbackServerContext* NewCallbackServerContext() override {
    ++count_;
    return new grpc::CallbackServerContext;
  }
  // For calls of methods that do not exist.
  grpc::GenericCallbackServerContext* NewGenericCallbackServerContext() override {
    ++count_;
    return new grpc::GenericCallbackServerContext;
  }

  void Release(grpc::CallbackServerContext* context) override {
    delete context;
    --count_;
  }
  void Release(grpc::GenericCallbackServerContext* context) override {
    Release(static_cast<grpc::CallbackServerContext*>(context));
  }

 private:
  std::atomic<int> count_ = 0;
};

}  // namespace kerneltd

#endif  // SERVER_API_OPEN_CALLS_H_
