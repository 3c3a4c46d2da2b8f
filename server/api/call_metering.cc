#include "server/api/call_metering.h"

#include <google/protobuf/descriptor.h>
#include <grpcpp/support/status.h>

#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"

namespace kerneltd {
namespace {

namespace hooks = grpc::experimental;

// Lives as long as its call.
class MeteredCall final : public hooks::Interceptor {
 public:
  explicit MeteredCall(CallMeter& meter) : meter_(meter) {}
  ~MeteredCall() override {
    if (!recorded_) meter_.Record(absl::StatusCode::kCancelled, start_);
  }

  void Intercept(hooks::InterceptorBatchMethods* batch) override {
    if (batch->QueryInterceptionHookPoint(hooks::InterceptionHookPoints::PRE_SEND_STATUS)) {
      meter_.Record(static_cast<absl::StatusCode>(batch->GetSendStatus().error_code()), start_);
      recorded_ = true;
    }
    batch->Proceed();
  }

 private:
  CallMeter& meter_;
  const CallMeter::Clock::time_point start_ = CallMeter::Clock::now();
  bool recorded_ = false;
};

class MeteredCallFactory final : public hooks::ServerInterceptorFactoryInterface {
 public:
  MeteredCallFactory(std::span<const char* const> services, Metrics& metrics) {
    for (const char* name : services) {
      const auto& service =
          *google::protobuf::DescriptorPool::generated_pool()->FindServiceByName(name);
      for (int index = 0; index < service.method_count(); ++index) {
        const std::string method(service.method(index)->name());
        meters_[absl::StrCat("/", name, "/", method)] = &metrics.AddMeter("grpc", method);
      }
    }
  }

  hooks::Interceptor* CreateServerInterceptor(hooks::ServerRpcInfo* call) override {
    if (call->method() == nullptr) return nullptr;
    const auto meter = meters_.find(call->method());
    return meter == meters_.end() ? nullptr : new MeteredCall(*meter->second);
  }

 private:
  absl::flat_hash_map<std::string, CallMeter*> meters_;
};

}  // namespace

std::unique_ptr<hooks::ServerInterceptorFactoryInterface> MeterCalls(
    std::span<const char* const> services, Metrics& metrics) {
  return std::make_unique<MeteredCallFactory>(services, metrics);
}

}  // namespace kerneltd
