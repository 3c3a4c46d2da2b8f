#ifndef PROTO_SMILE_PARTS_H_
#define PROTO_SMILE_PARTS_H_

#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "kerneltd/v1/option.pb.h"

namespace kerneltd {

// Sets an asset's `part`, "heston" or "jumps", from the form that flags and URLs give it: its
// fields' numbers in order. INVALID_ARGUMENT if they are too few or too many.
inline absl::Status SetSmilePart(const std::string& part, std::span<const double> numbers,
                                 v1::Asset& asset) {
  google::protobuf::Message& message = *v1::Asset::GetReflection()->MutableMessage(
      &asset, v1::Asset::GetDescriptor()->FindFieldByName(part));
  const google::protobuf::Descriptor& type = *message.GetDescriptor();
  if (std::ssize(numbers) != type.field_count()) {
    std::vector<std::string> names;
    names.reserve(type.field_count());
    for (int field = 0; field < type.field_count(); ++field)
      names.emplace_back(type.field(field)->name());
    return absl::InvalidArgumentError(absl::StrCat(
        part, " has ", numbers.size(), " number(s), but must be ", absl::StrJoin(names, ",")));
  }
  for (int field = 0; field < type.field_count(); ++field) {
    message.GetReflection()->SetDouble(&message, type.field(field), numbers[field]);
  }
  return absl::OkStatus();
}

}  // namespace kerneltd

#endif  // PROTO_SMILE_PARTS_H_
