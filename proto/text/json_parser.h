#ifndef PROTO_TEXT_JSON_PARSER_H_
#define PROTO_TEXT_JSON_PARSER_H_

#include <google/protobuf/message.h>

#include <string_view>

#include "absl/status/status.h"

namespace kerneltd {

// Replaces `message` with what `json` says in the proto3 JSON mapping. It accepts and refuses what
// Protobuf's own parser does, with its words, which may quote bytes that are not text.
absl::Status FromJson(std::string_view json, google::protobuf::Message& message);

// The quick part of FromJson, which reads what programs write in bulk into an empty `message`.
// False, with `message` left unfinished, at any mistake or rarer spelling, such as a null, a number
// in quotes, a map or a timestamp.
bool ReadPlainJson(std::string_view json, google::protobuf::Message& message);

}  // namespace kerneltd

#endif  // PROTO_TEXT_JSON_PARSER_H_
