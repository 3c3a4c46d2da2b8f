#ifndef PROTO_TEXT_JSON_PRINTER_H_
#define PROTO_TEXT_JSON_PRINTER_H_

#include <google/protobuf/message.h>

#include <string>

#include "core/support/executor.h"

namespace kerneltd {

struct JsonStyle {
  // Also writes zeros and empty lists, except in fields that can tell a zero from nothing.
  bool zeros = false;
  // One value to a line.
  bool indented = false;
};

// Returns a message of the API in the proto3 JSON mapping, with the proto files' field names.
// Protobuf's own printer gives the same values, but takes many times as long over a batch.
std::string ToJson(const google::protobuf::Message& message, JsonStyle style = {},
                   const Executor& executor = kSerialExecutor);

}  // namespace kerneltd

#endif  // PROTO_TEXT_JSON_PRINTER_H_
