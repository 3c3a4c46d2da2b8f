#include "server/messages/invalid_field.h"

#include "absl/strings/escaping.h"

namespace kerneltd {

absl::Status MissingField(absl::string_view field, absl::string_view advice) {
  return absl::InvalidArgumentError(absl::StrCat(field, " is missing: ", advice));
}

std::string Quoted(absl::string_view text) {
  // The longest model name fits.
  constexpr size_t kShown = 128;
  return absl::StrCat("\"", absl::CHexEscape(text.substr(0, kShown)),
                      text.size() > kShown ? "...\"" : "\"");
}

}  // namespace kerneltd
