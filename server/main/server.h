#ifndef SERVER_MAIN_SERVER_H_
#define SERVER_MAIN_SERVER_H_

#include <memory>

#include "absl/status/statusor.h"
#include "server/api/grpc_server.h"
#include "server/http/http_server.h"
#include "server/main/flags.h"
#include "server/queries/capacity.h"

namespace kerneltd {

// The parts of a running ktd-server.
class Server {
 public:
  // Checks the access rules before it touches the store or a port.
  static absl::StatusOr<std::unique_ptr<Server>> Start(const Flags& flags);

  // Turns health to NOT_SERVING, ends watches, hands jobs back and finishes the calls in progress.
  ~Server();

 private:
  explicit Server(const Flags& flags);

  Capacity capacity_;
  AccessRules access_;
  std::unique_ptr<ModelHost> host_;
  std::unique_ptr<Metrics> metrics_;
  std::unique_ptr<HttpHandler> routes_;
  std::unique_ptr<HttpServer> http_;
  // After the HTTP parts: the threads that it joins may still hold connections.
  std::unique_ptr<QueryHandler> queries_;
  std::unique_ptr<GrpcServer> grpc_;
};

}  // namespace kerneltd

#endif  // SERVER_MAIN_SERVER_H_
