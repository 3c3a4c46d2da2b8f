#ifndef SERVER_API_OPEN_CALLS_H_
#define SERVER_API_OPEN_CALLS_H_

#include <grpcpp/generic/async_generic_service.h>
#include <grpcpp/server_context.h>

#include <atomic>
#include <chrono>
#include <cstddef>
#include <mutex>
#include <optional>
#include <set>
#include <utility>

#include "absl/status/status.h"
#include "server/queries/capacity.h"

namespace kerneltd {

using CallContext = grpc::CallbackServerContext;
class OpenCalls;

// The context of a call, with the memory that it holds. gRPC keeps it until the last reply has been
// sent, which is later than any handler knows of. For one thread at a time.
class OpenCall final : public CallContext {
 public:
  // Covers a call's own objects, and a short request or reply.
  static constexpr size_t kLeastBytes = 4 << 10;

  // For any context that an OpenCalls gave to a service's method.
  static OpenCall& Of(CallContext& context) { return static_cast<OpenCall&>(context); }

  explicit OpenCall(OpenCalls& calls);
  ~OpenCall() override;

  Reservation& memory() { return memory_; }
  // For any thread. gRPC also cancels a call whose deadline has passed.
  absl::Status Interruption() const;

  // Cancels the call unless it ends, or StopWaiting is called, within the stall timeout. That is
  // stretched for a message of very many `bytes`, since gRPC does not show its progress.
  void WaitForClient(size_t bytes);
  void StopWaiting();

  // From now on the call holds just a reply of `bytes`, which the client must read in time.
  absl::Status HoldReply(size_t bytes);

 private:
  OpenCalls& calls_;
  Reservation memory_;
  std::optional<std::chrono::steady_clock::time_point> stalled_at_;
};

// A server's calls in progress, known by the contexts that gRPC takes for them. Thread-safe.
class OpenCalls final : public grpc::ContextAllocator {
 public:
  // `capacity` must outlive it.
  explicit OpenCalls(Capacity& capacity) : capacity_(capacity) {}

  int count() const { return count_; }
  // Cancels the calls that have waited too long for their clients.
  void CancelStalled();

  CallContext* NewCallbackServerContext() override {
    ++count_;
    return new OpenCall(*this);
  }
  // For calls of methods that do not exist.
  grpc::GenericCallbackServerContext* NewGenericCallbackServerContext() override {
    ++count_;
    return new grpc::GenericCallbackServerContext;
  }

  void Release(CallContext* context) override {
    delete context;
    --count_;
  }
  void Release(grpc::GenericCallbackServerContext* context) override {
    Release(static_cast<CallContext*>(context));
  }

 private:
  friend class OpenCall;

  Capacity& capacity_;
  std::atomic<int> count_ = 0;
  // Held while a call is cancelled, so that no other thread frees it. This one may, within gRPC.
  std::recursive_mutex mutex_;
  std::set<std::pair<std::chrono::steady_clock::time_point, OpenCall*>> waiting_;
};

}  // namespace kerneltd

#endif  // SERVER_API_OPEN_CALLS_H_
