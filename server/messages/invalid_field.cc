#include "server/messages/invalid_field.h"

namespace kerneltd {

absl::Status MissingField(absl::string_view field, absl::string_view advice) {
  return absl::InvalidArgumentError(absl::StrCat(field, " is missing: ", advice));
}

}  // namespace kerneltd
