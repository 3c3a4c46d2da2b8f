#ifndef SERVER_API_GRPC_SERVER_H_
#define SERVER_API_GRPC_SERVER_H_

#include <chrono>
#include <memory>

#include "absl/status/statusor.h"
#include "server/access/access_rules.h"
#include "server/jobs/model_host.h"
#include "server/metrics/metrics.h"
#include "server/queries/capacity.h"
#include "server/queries/query_handler.h"

namespace kerneltd {

// The gRPC port: the three services, health and reflection.
class GrpcServer {
 public:
  // What it points to must outlive the server.
  struct Options {
    ListenAddress address;
    int max_request_bytes = 0;
    Capacity* capacity = nullptr;
    const AccessRules* access = nullptr;
    ModelHost* host = nullptr;
    QueryHandler* queries = nullptr;
    // Null if calls need not be measured.
    Metrics* metrics = nullptr;
  };

  static absl::StatusOr<std::unique_ptr<GrpcServer>> Start(const Options& options);
  virtual ~GrpcServer() = default;

  // With the port that the system chose, if it was asked to.
  virtual ListenAddress address() const = 0;

  // Turns health to NOT_SERVING for good. Calls are still answered.
  virtual void ReportNotServing() = 0;
  // Refuses new calls, lets the others finish, and cancels those still open at `deadline`.
  virtual void Stop(std::chrono::system_clock::time_point deadline) = 0;
};

}  // namespace kerneltd

#endif  // SERVER_API_GRPC_SERVER_H_
