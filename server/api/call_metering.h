#ifndef SERVER_API_CALL_METERING_H_
#define SERVER_API_CALL_METERING_H_

#include <grpcpp/support/server_interceptor.h>

#include <memory>
#include <span>

#include "server/metrics/metrics.h"

namespace kerneltd {

// Records every call of the named services in `metrics`, which must outlive the server.
std::unique_ptr<grpc::experimental::ServerInterceptorFactoryInterface> MeterCalls(
    std::span<const char* const> services, Metrics& metrics);

}  // namespace kerneltd

#endif  // SERVER_API_CALL_METERING_H_
