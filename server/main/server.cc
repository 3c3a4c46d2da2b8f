#include "server/main/server.h"

#include <spdlog/spdlog.h>

#include <chrono>
#include <cstdlib>
#include <optional>
#include <thread>

#include "core/support/status_macros.h"
#include "server/access/secret_file.h"
#include "server/http/routes.h"

namespace kerneltd {
namespace {

// From the signal until open calls are cancelled.
constexpr auto kGrace = std::chrono::seconds(5);

absl::Status AddTokens(Role role, const char* variable, const char* flag, const std::string& path,
                       Tokens& tokens) {
  if (const char* list = std::getenv(variable); list != nullptr && *list != '\0') {
    KTD_RETURN_IF_ERROR(tokens.Add(role, list, variable));
  }
  if (path.empty()) return absl::OkStatus();
  KTD_ASSIGN_OR_RETURN(const std::string list, ReadSecretFile(flag, path));
  return tokens.Add(role, list, flag);
}

absl::StatusOr<AccessRules> LoadAccessRules(const Flags& flags) {
  AccessRules rules{.allow_anonymous = flags.allow_anonymous};
  KTD_RETURN_IF_ERROR(AddTokens(Role::kFull, "KTD_FULL_TOKENS", "--full_tokens_file",
                                flags.full_tokens_file, rules.tokens));
  KTD_RETURN_IF_ERROR(AddTokens(Role::kRead, "KTD_READ_TOKENS", "--read_tokens_file",
                                flags.read_tokens_file, rules.tokens));
  KTD_ASSIGN_OR_RETURN(rules.tls, LoadTlsIdentity(flags.tls));
  return rules;
}

void LogAccess(const AccessRules& rules, bool beyond_loopback) {
  spdlog::info("access tls={} client_certificates={} tokens={}", rules.tls.enabled(),
               rules.tls.mutual(), !rules.tokens.empty());
  if (!rules.tokens.empty() && rules.allow_anonymous) {
    spdlog::warn("--allow_anonymous has no effect, since tokens are set");
  }
  if (beyond_loopback && !rules.tls.enabled()) {
    spdlog::warn("calls cross the network unencrypted, unless a proxy adds TLS");
  }
}

}  // namespace

Server::Server(const Flags& flags)
    : capacity_(flags.in_flight_bytes, flags.query_threads,
                absl::ToChronoMilliseconds(flags.stall_timeout)) {}

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const Flags& flags) {
  std::unique_ptr<Server> server(new Server(flags));
  KTD_ASSIGN_OR_RETURN(const ListenAddress address, ParseListenAddress("--listen", flags.listen));
  std::optional<ListenAddress> http_address;
  if (!flags.http_listen.empty()) {
    KTD_ASSIGN_OR_RETURN(http_address, ParseListenAddress("--http_listen", flags.http_listen));
  }
  KTD_ASSIGN_OR_RETURN(server->access_, LoadAccessRules(flags));
  KTD_RETURN_IF_ERROR(CheckListenAddress(server->access_, address));
  LogAccess(server->access_,
            !IsLoopback(address.host) || (http_address && !IsLoopback(http_address->host)));
  if (flags.host.workers == 0 && !flags.host.store.starts_with("postgres")) {
    spdlog::warn("with --workers=0 on SQLite, jobs wait until the server restarts with workers");
  }

  KTD_ASSIGN_OR_RETURN(server->host_, ModelHost::Open(flags.host));
  Capacity& capacity = server->capacity_;
  server->queries_ = std::make_unique<QueryHandler>(*server->host_, capacity.scheduler);
  if (http_address) {
    server->metrics_ = std::make_unique<Metrics>(*server->host_, capacity);
    server->routes_ = MakeRoutes(server->access_, *http_address, *server->queries_,
                                 capacity.scheduler, *server->metrics_);
  }
  KTD_ASSIGN_OR_RETURN(
      server->grpc_,
      GrpcServer::Start({.address = address,
                         .max_request_bytes = static_cast<int>(flags.max_request_bytes),
                         .capacity = &capacity,
                         .access = &server->access_,
                         .host = server->host_.get(),
                         .queries = server->queries_.get(),
                         .metrics = server->metrics_.get()}));
  // Only now, since gRPC adds its meters to what /metrics reads.
  if (http_address) {
    KTD_ASSIGN_OR_RETURN(server->http_, HttpServer::Start(*http_address, server->access_.tls,
                                                          capacity, *server->routes_));
    spdlog::info("HTTP on {}", server->http_->address().ToString());
  }
  spdlog::info("listening on {}", server->grpc_->address().ToString());
  return server;
}

Server::~Server() {
  const auto deadline = std::chrono::system_clock::now() + kGrace;
  if (grpc_) grpc_->ReportNotServing();
  std::thread stop_http([&] {
    if (http_) http_->Stop(deadline);
  });
  if (host_) host_->Shutdown();
  if (grpc_) grpc_->Stop(deadline);
  stop_http.join();
  // Its threads may still hold the connections of the queries that they have finished.
  capacity_.scheduler.Stop();
}

}  // namespace kerneltd
