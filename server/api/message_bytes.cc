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

// Any request of this size parses in a moment. The clients' batches are within it.
constexpr size_t kSmallRequestBytes = size_t{8} << 20;

// Stops without an error at malformed bytes, which the parser then finds. No request's type holds
// itself, so the types bound the depth.
absl::Status CheckListLengths(CodedInputStream& input, const Descriptor& type) {
  int length = 0;
  while (const uint32_t tag = input.ReadTag()) {
    const FieldDescriptor* field = type.FindFieldByNumber(WireFormatLite::GetTagFieldNumber(tag));
    const bool is_delimited =
        WireFormatLite::GetTagWireType(tag) == WireFormatLite::WIRETYPE_LENGTH_DELIMITED;
    if (is_delimited && ++length > kMaxListLength) {
      return absl::InvalidArgumentError(
          absl::StrCat(field == nullptr ? "an unknown field" : field->name(), " has more than ",
                       kMaxListLength, " entries, which is over the limit of any list"));
    }
    if (is_delimited && field != nullptr && field->message_type() != nullptr) {
      const CodedInputStream::Limit outer = input.ReadLengthAndPushLimit();
      KTD_RETURN_IF_ERROR(CheckListLengths(input, *field->message_type()));
      if (!input.CheckEntireMessageConsumedAndPopLimit(outer)) break;
    } else if (!WireFormatLite::SkipField(&input, tag)) {
      break;
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ParseRequest(grpc::ByteBuffer& bytes, Message& request) {
  if (bytes.Length() > kSmallRequestBytes) {
    grpc::ProtoBufferReader reader(&bytes);
    CodedInputStream input(&reader);
    KTD_RETURN_IF_ERROR(CheckListLengths(input, *request.GetDescriptor()));
  }
  if (Traits::Deserialize(&bytes, &request).ok()) return CheckNoUnknownFields(request);
  return absl::InvalidArgumentError(
      absl::StrCat("the request is not a ", request.GetTypeName(),
                   ": it is missing or malformed, or a string in it is not UTF-8"));
}

grpc::ByteBuffer ToBytes(const Message& reply) {
  grpc::ByteBuffer bytes;
  bool owned = false;
  // It fails only past 2 GiB, which the limits on requests rule out.
  Traits::Serialize(reply, &bytes, &owned).IgnoreError();
  return bytes;
}

}  // namespace kerneltd
