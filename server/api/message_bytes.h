#ifndef SERVER_API_MESSAGE_BYTES_H_
#define SERVER_API_MESSAGE_BYTES_H_

#include <google/protobuf/message.h>
#include <grpcpp/support/byte_buffer.h>

#include "absl/status/status.h"

namespace kerneltd {

// Ten times the longest list that any request may have.
inline constexpr int kMaxListLength = 1'000'000;

// Parses `bytes` and frees them. INVALID_ARGUMENT if they are malformed. A large request is first
// searched for a list of more than kMaxListLength messages or strings, and refused unparsed if it
// has one, since it could take dozens of times its size.
absl::Status ParseRequest(grpc::ByteBuffer& bytes, google::protobuf::Message& request);

grpc::ByteBuffer ToBytes(const google::protobuf::Message& reply);

}  // namespace kerneltd

#endif  // SERVER_API_MESSAGE_BYTES_H_
