#ifndef SERVER_API_MESSAGE_BYTES_H_
#define SERVER_API_MESSAGE_BYTES_H_

#include <google/protobuf/message.h>
#include <grpcpp/support/byte_buffer.h>

#include "absl/status/status.h"
#include "server/queries/byte_budget.h"

namespace kerneltd {

// Adds to `memory` what the request will take, which may be dozens of times its `bytes`, and then
// parses and frees them. INVALID_ARGUMENT if they are malformed.
absl::Status ParseRequest(grpc::ByteBuffer& bytes, Reservation& memory,
                          google::protobuf::Message& request);

grpc::ByteBuffer ToBytes(const google::protobuf::Message& reply);

}  // namespace kerneltd

#endif  // SERVER_API_MESSAGE_BYTES_H_
