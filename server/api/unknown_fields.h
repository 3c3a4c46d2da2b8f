#ifndef SERVER_API_UNKNOWN_FIELDS_H_
#define SERVER_API_UNKNOWN_FIELDS_H_

#include <google/protobuf/message.h>

#include "absl/status/status.h"

namespace kerneltd {

// INVALID_ARGUMENT if `request`, or a message within it, has a field that this release does not
// know. Protobuf would pass over it, and a newer client would get the answer to another question.
absl::Status CheckNoUnknownFields(const google::protobuf::Message& request);

}  // namespace kerneltd

#endif  // SERVER_API_UNKNOWN_FIELDS_H_
