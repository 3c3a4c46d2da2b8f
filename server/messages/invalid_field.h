#ifndef SERVER_MESSAGES_INVALID_FIELD_H_
#define SERVER_MESSAGES_INVALID_FIELD_H_

#include <string>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

namespace kerneltd {

// The refusal of a bad value: "<field> is <value>, but <rule>".
template <typename... Rule>
absl::Status InvalidField(absl::string_view field, const absl::AlphaNum& value,
                          const Rule&... rule) {
  return absl::InvalidArgumentError(absl::StrCat(field, " is ", value, ", but ", rule...));
}

// The refusal of an absent value: "<field> is missing: <advice>".
absl::Status MissingField(absl::string_view field, absl::string_view advice);

// A user's text as an error shows it: in quotes, escaped, and cut short if it is long.
std::string Quoted(absl::string_view text);

}  // namespace kerneltd

#endif  // SERVER_MESSAGES_INVALID_FIELD_H_
