#include "server/api/message_bytes.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>
#include <grpcpp/impl/codegen/proto_utils.h>

#include "absl/strings/str_cat.h"
#include "core/support/status_macros.h"
#include "server/api/unknown_fields.h"

namespace kerneltd {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::internal::WireFormatLite;
using google::protobuf::io::CodedInputStream;
using Traits = grpc::SerializationTraits<Message>;

// A request within this size cannot grow to much, so its objects are not counted.
constexpr size_t kTinyRequestBytes = 256;

// The messages and strings within a message. Stops at malformed bytes, or lists nested too
// deep, which the parser then finds.
size_t CountObjects(CodedInputStream& input, const Descriptor& type) {
  size_t objects = 0;
  while (const uint32_t tag = input.ReadTag()) {
    const FieldDescriptor* field = type.FindFieldByNumber(WireFormatLite::GetTagFieldNumber(tag));
    const bool is_delimited =
        WireFormatLite::GetTagWireType(tag) == WireFormatLite::WIRETYPE_LENGTH_DELIMITED;
    if (is_delimited || field == nullptr) ++objects;
    if (is_delimited && field != nullptr && field->message_type() != nullptr) {
      if (!input.IncrementRecursionDepth()) break;
      const CodedInputStream::Limit outer = input.ReadLengthAndPushLimit();
      objects += CountObjects(input, *field->message_type());
      input.DecrementRecursionDepth();
      if (!input.CheckEntireMessageConsumedAndPopLimit(outer)) break;
    } else if (!WireFormatLite::SkipField(&input, tag)) {
      break;
    }
  }
  return objects;
}

}  // namespace

absl::Status ParseRequest(grpc::ByteBuffer& bytes, Reservation& memory, Message& request) {
  if (bytes.Length() > kTinyRequestBytes) {
    // A list of numbers doubles as it is parsed.
    KTD_RETURN_IF_ERROR(memory.Grow(2 * bytes.Length()));
    grpc::ProtoBufferReader reader(&bytes);
    CodedInputStream input(&reader);
    KTD_RETURN_IF_ERROR(
        memory.Grow(kBytesPerParsedObject * CountObjects(input, *request.GetDescriptor())));
  }
  if (Traits::Deserialize(&bytes, &request).ok()) return CheckNoUnknownFields(request);
  return absl::InvalidArgumentError(
      absl::StrCat("the request is not a ", request.GetTypeName(),
                   ": it is missing or malformed, or a string in it is not UTF-8"));
}

grpc::ByteBuffer ToBytes(const Message& reply) {
  grpc::ByteBuffer bytes;
  bool owned = false;
  // It fails only past 2 GiB, and no such reply is admitted.
  Traits::Serialize(reply, &bytes, &owned).IgnoreError();
  return bytes;
}

}  // namespace kerneltd
