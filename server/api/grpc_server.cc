#include "server/api/grpc_server.h"

#include <grpc/grpc.h>
#include <grpcpp/channel.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <array>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/support/status_macros.h"
#include "grpc/health/v1/health.grpc.pb.h"
#include "server/api/call_metering.h"
#include "server/api/model_service.h"
#include "server/api/open_calls.h"
#include "server/api/query_service.h"
#include "server/api/training_service.h"
#include "server/threads/periodic_task.h"

namespace kerneltd {
namespace {

constexpr std::array kServiceNames = {"kerneltd.v1.TrainingService", "kerneltd.v1.ModelService",
                                      "kerneltd.v1.QueryService"};

// Pings free the watches and streams of a client that has vanished, and keep a long WaitJob open
// through firewalls.
constexpr int kKeepaliveMilliseconds = 60'000;
// gRPC's default drops a client that pings more than once in five minutes.
constexpr int kMinClientPingMilliseconds = 5'000;
// How long a stopping server with no calls left gives its last replies to arrive.
constexpr absl::Duration kQuietTime = absl::Milliseconds(200);
constexpr int kQuietChecks = 10;
constexpr absl::Duration kUpkeepPause = absl::Milliseconds(100);

std::shared_ptr<grpc::ServerCredentials> CredentialsOf(const TlsIdentity& tls) {
  if (!tls.enabled()) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions options(
      tls.mutual() ? GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY
                   : GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE);
  options.pem_root_certs = tls.client_ca;
  options.pem_key_cert_pairs.push_back({tls.key, tls.certificate});
  return grpc::SslServerCredentials(options);
}

void EnableHealthAndReflection() {
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
}

// Each of gRPC 1.51's callback threads sleeps for 100 ms after a second without work, so a call to
// a quiet server often waits for one. A health check twice a second keeps one of them awake. It
// also links in the descriptors that reflection needs to describe the health service.
std::unique_ptr<PeriodicTask> KeepAwake(grpc::Server& server) {
  namespace health = grpc::health::v1;
  const std::shared_ptr stub = health::Health::NewStub(server.InProcessChannel({}));
  return std::make_unique<PeriodicTask>(absl::Milliseconds(500), [stub] {
    grpc::ClientContext context;
    context.set_deadline(std::chrono::system_clock::now() + std::chrono::seconds(1));
    health::HealthCheckResponse ignored;
    stub->Check(&context, {}, &ignored);
  });
}

void ConfigureTransport(int max_request_bytes, grpc::ServerBuilder& builder) {
  builder.SetMaxReceiveMessageSize(max_request_bytes);
  // Otherwise two servers would share a port without a word.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveMilliseconds);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS,
                             kMinClientPingMilliseconds);
  // Nothing serves its counters, which every call would update.
  builder.AddChannelArgument(GRPC_ARG_ENABLE_CHANNELZ, 0);
}

class RunningServer final : public GrpcServer {
 public:
  absl::Status Listen(const Options& options) {
    Capacity& capacity = *options.capacity;
    const Gate gate(options.access->tokens, capacity.scheduler);
    services_ = {MakeTrainingService(gate, *options.host), MakeModelService(gate, *options.host),
                 MakeQueryService(gate, *options.queries)};

    EnableHealthAndReflection();
    grpc::ServerBuilder builder;
    ConfigureTransport(options.max_request_bytes, builder);
    builder.SetResourceQuota(arriving_);
    auto open_calls = std::make_unique<OpenCalls>(capacity);
    open_calls_ = open_calls.get();
    builder.SetContextAllocator(std::move(open_calls));
    for (const auto& service : services_) builder.RegisterService(service.get());
    if (options.metrics != nullptr) {
      std::vector<std::unique_ptr<grpc::experimental::ServerInterceptorFactoryInterface>> meters;
      meters.push_back(MeterCalls(kServiceNames, *options.metrics));
      builder.experimental().SetInterceptorCreators(std::move(meters));
    }
    address_ = options.address;
    builder.AddListeningPort(address_.ToString(), CredentialsOf(options.access->tls),
                             &address_.port);
    server_ = builder.BuildAndStart();
    if (server_ == nullptr) {
      return absl::UnavailableError(
          absl::StrCat("cannot listen on ", options.address.ToString(),
                       ": the port is in use or reserved, or the address is not this machine's. "
                       "Choose another with --listen"));
    }
    for (const char* name : kServiceNames) {
      server_->GetHealthCheckService()->SetServingStatus(name, true);
    }
    keep_awake_ = KeepAwake(*server_);
    keep_awake_->Start();
    upkeep_.emplace(kUpkeepPause, [this, &memory = capacity.memory] {
      arriving_.Resize(memory.limit() - memory.reserved());
      open_calls_->CancelStalled();
    });
    upkeep_->Start();
    return absl::OkStatus();
  }

  ListenAddress address() const override { return address_; }
  void ReportNotServing() override { server_->GetHealthCheckService()->Shutdown(); }
  void Stop(std::chrono::system_clock::time_point deadline) override {
    keep_awake_.reset();
    // Shutdown also waits for each client to acknowledge it, which an idle C++ or Python client
    // does not do for many seconds.
    int quiet_checks = 0;
    PeriodicTask disconnect_when_quiet(kQuietTime / kQuietChecks, [&] {
      quiet_checks = open_calls_->count() == 0 ? quiet_checks + 1 : 0;
      if (quiet_checks > kQuietChecks) grpc_server_cancel_all_calls(server_->c_server());
    });
    disconnect_when_quiet.Start();
    server_->Shutdown(deadline);
  }

 private:
  ListenAddress address_;
  std::array<std::unique_ptr<grpc::Service>, kServiceNames.size()> services_;
  // Owned by the server.
  OpenCalls* open_calls_ = nullptr;
  // gRPC reads a whole request before the gate sees it or its token. It is lent what the budget has
  // left for that, and past it ends calls with RESOURCE_EXHAUSTED.
  grpc::ResourceQuota arriving_;
  std::unique_ptr<grpc::Server> server_;
  std::unique_ptr<PeriodicTask> keep_awake_;
  std::optional<PeriodicTask> upkeep_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<GrpcServer>> GrpcServer::Start(const Options& options) {
  auto server = std::make_unique<RunningServer>();
  KTD_RETURN_IF_ERROR(server->Listen(options));
  return server;
}

}  // namespace kerneltd
