#include "server/api/gate.h"

#include "core/support/status_macros.h"
#include "server/api/message_bytes.h"

namespace kerneltd {

absl::Status Gate::Authorize(Role needed, const CallContext& context) const {
  const auto header = context.client_metadata().find("authorization");
  if (header == context.client_metadata().end()) return tokens_.Authorize("", needed);
  return tokens_.Authorize({header->second.data(), header->second.size()}, needed);
}

absl::Status Gate::Admit(Role needed, CallContext& context, const grpc::ByteBuffer& bytes,
                         google::protobuf::Message& request) const {
  KTD_RETURN_IF_ERROR(Authorize(needed, context));
  return Parse(OpenCall::Of(context), bytes, request);
}

absl::Status Gate::Parse(OpenCall& call, const grpc::ByteBuffer& bytes,
                         google::protobuf::Message& request) {
  KTD_RETURN_IF_ERROR(call.memory().GrowTo(OpenCall::kLeastBytes));
  // gRPC has no further use for the bytes, but would keep them until the call ends.
  return ParseRequest(const_cast<grpc::ByteBuffer&>(bytes), call.memory(), request);
}

}  // namespace kerneltd
