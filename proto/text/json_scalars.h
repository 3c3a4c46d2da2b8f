#ifndef PROTO_TEXT_JSON_SCALARS_H_
#define PROTO_TEXT_JSON_SCALARS_H_

#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <optional>
#include <string>
#include <string_view>

namespace kerneltd {

// A JSON value that is neither an object nor a list.
struct JsonScalar {
  // As it was written, or what is between its quotes, unescaped.
  std::string_view text;
  bool quoted = false;
};

// Absent unless it is a number as JSON writes them, or "NaN", "Infinity" or "-Infinity".
std::optional<double> ToDouble(JsonScalar scalar);

// Sets `field`, or adds an entry if it is repeated. False if the value does not suit its type.
bool PutScalar(JsonScalar scalar, const google::protobuf::FieldDescriptor& field,
               google::protobuf::Message& message);

// What a value of the field must be, such as "a number" or "one of RIGHT_PUT, RIGHT_CALL".
std::string DescribeValues(const google::protobuf::FieldDescriptor& field);

}  // namespace kerneltd

#endif  // PROTO_TEXT_JSON_SCALARS_H_
