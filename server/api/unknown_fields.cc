#include "server/api/unknown_fields.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/unknown_field_set.h>

#include "absl/strings/str_cat.h"
#include "core/support/status_macros.h"

namespace kerneltd {

absl::Status CheckNoUnknownFields(const google::protobuf::Message& request) {
  const google::protobuf::Descriptor& type = *request.GetDescriptor();
  const google::protobuf::Reflection& reflection = *request.GetReflection();
  if (const auto& unknown = reflection.GetUnknownFields(request); !unknown.empty()) {
    return absl::InvalidArgumentError(
        absl::StrCat("field ", unknown.field(0).number(), " of ", type.full_name(),
                     " is not known to this server, or has another type here: leave it out, or "
                     "upgrade the server to the client's release"));
  }
  for (int index = 0; index < type.field_count(); ++index) {
    const google::protobuf::FieldDescriptor* field = type.field(index);
    if (field->message_type() == nullptr) continue;
    if (field->is_repeated()) {
      for (int entry = 0, size = reflection.FieldSize(request, field); entry < size; ++entry) {
        KTD_RETURN_IF_ERROR(
            CheckNoUnknownFields(reflection.GetRepeatedMessage(request, field, entry)));
      }
    } else if (reflection.HasField(request, field)) {
      KTD_RETURN_IF_ERROR(CheckNoUnknownFields(reflection.GetMessage(request, field)));
    }
  }
  return absl::OkStatus();
}

}  // namespace kerneltd
