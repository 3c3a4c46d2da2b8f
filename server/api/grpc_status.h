#ifndef SERVER_API_GRPC_STATUS_H_
#define SERVER_API_GRPC_STATUS_H_

#include <grpcpp/support/status.h>

#include "absl/status/status.h"

namespace kerneltd {

// Cuts a message short if it would not fit in the trailers that clients accept.
grpc::Status ToGrpc(const absl::Status& status);

}  // namespace kerneltd

#endif  // SERVER_API_GRPC_STATUS_H_
