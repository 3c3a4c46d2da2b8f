#ifndef SERVER_MESSAGES_OPTIONS_OPTION_FIELD_H_
#define SERVER_MESSAGES_OPTIONS_OPTION_FIELD_H_

#include <string>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

namespace kerneltd {

// The path of a field of an option, such as market.assets[2].spot. It is spelled out only for an
// error, since a chain has millions of fields. A child must not outlive its parent.
struct OptionField {
  absl::string_view name;
  // Negative unless the field is repeated.
  int index = -1;
  const OptionField* parent = nullptr;

  OptionField Child(absl::string_view child, int child_index = -1) const {
    return {child, child_index, this};
  }

  std::string Path() const {
    std::string path =
        parent == nullptr ? std::string(name) : absl::StrCat(parent->Path(), ".", name);
    if (index >= 0) absl::StrAppend(&path, "[", index, "]");
    return path;
  }
};

inline absl::Status TooLong(const OptionField& field, int size, int limit) {
  return absl::InvalidArgumentError(
      absl::StrCat(field.Path(), " has ", size, " entries, but the limit is ", limit));
}

}  // namespace kerneltd

#endif  // SERVER_MESSAGES_OPTIONS_OPTION_FIELD_H_
