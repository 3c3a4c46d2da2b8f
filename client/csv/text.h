#ifndef CLIENT_CSV_TEXT_H_
#define CLIENT_CSV_TEXT_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

namespace kerneltd::cli {

// These remove the affix if it is there, and return whether it was.
bool RemovePrefix(std::string_view& text, std::string_view prefix);
bool RemoveSuffix(std::string_view& text, std::string_view suffix);

// Drops white space, no-break spaces included, from both ends.
std::string_view Trim(std::string_view text);

// Whether a cell is empty, or has one of the marks that exports put for no value: NA, NaN, - and
// the like.
bool IsBlank(std::string_view cell);

// Returns the trimmed pieces between any of `separators`, without the empty ones.
std::vector<std::string_view> SplitAtAny(std::string_view text, std::string_view separators);

// Returns `name` in lower case, with one underscore for each run of spaces, hyphens or underscores.
std::string PlainName(std::string_view name);

// INVALID_ARGUMENT: "'<text>' <complaint>", with the text shortened and made printable.
absl::Status BadValue(std::string_view text, const std::string& complaint);

// Returns `status` with "<place>: " before its message, if it is an error.
absl::Status Located(std::string_view place, const absl::Status& status);

}  // namespace kerneltd::cli

#endif  // CLIENT_CSV_TEXT_H_
