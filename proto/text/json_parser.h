#ifndef PROTO_TEXT_JSON_PARSER_H_
#define PROTO_TEXT_JSON_PARSER_H_

#include <google/protobuf/message.h>

#include <string_view>

#include "absl/status/status.h"

namespace kerneltd {

// Replaces `message`, a request of the API, with what `json` says in the proto3 JSON mapping. A
// null field is one left out, a number may be in quotes, and a lone value is a list of one.
//
// Everything written is used or refused: an unknown or repeated key, two fields that exclude each
// other, a null in a list or a map, and whatever is not JSON. INVALID_ARGUMENT gives the line, the
// field and what may stand there, in printable ASCII.
absl::Status FromJson(std::string_view json, google::protobuf::Message& message);

}  // namespace kerneltd

#endif  // PROTO_TEXT_JSON_PARSER_H_
