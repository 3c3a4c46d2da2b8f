#include "client/csv/text.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/cord.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace kerneltd::cli {

bool RemovePrefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

bool RemoveSuffix(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.remove_suffix(suffix.size());
  return true;
}

std::string_view Trim(std::string_view text) {
  constexpr std::string_view kNoBreakSpace = "\u00a0";
  while (!text.empty()) {
    if (absl::ascii_isspace(text.front())) {
      text.remove_prefix(1);
    } else if (absl::ascii_isspace(text.back())) {
      text.remove_suffix(1);
    } else if (!RemovePrefix(text, kNoBreakSpace) && !RemoveSuffix(text, kNoBreakSpace)) {
      break;
    }
  }
  return text;
}

bool IsBlank(std::string_view cell) {
  if (cell.empty()) return true;
  if (absl::ascii_isdigit(cell.back())) return false;
  constexpr std::array kMarks = {"-",   "--",   "\u2013", "\u2014", "na",
                                 "n/a", "#n/a", "nan",    "null",   "none"};
  return std::ranges::any_of(kMarks, [&](const char* mark) {
    return absl::EqualsIgnoreCase({cell.data(), cell.size()}, mark);
  });
}

std::vector<std::string_view> SplitAtAny(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  // find_first_of would search the separators anew for each character.
  std::array<bool, 256> separates = {};
  for (const unsigned char separator : separators) separates[separator] = true;
  for (size_t start = 0, end = 0; start < text.size(); start = ++end) {
    while (end < text.size() && !separates[static_cast<unsigned char>(text[end])]) ++end;
    const std::string_view piece = Trim(text.substr(start, end - start));
    if (!piece.empty()) pieces.push_back(piece);
  }
  return pieces;
}

std::string PlainName(std::string_view name) {
  std::string plain;
  while (!name.empty()) {
    if (RemovePrefix(name, "\u00a0") || RemovePrefix(name, "-") || RemovePrefix(name, "_") ||
        RemovePrefix(name, " ") || RemovePrefix(name, "\r") || RemovePrefix(name, "\n")) {
      if (!plain.ends_with('_')) plain += '_';
    } else {
      plain += absl::ascii_tolower(name.front());
      name.remove_prefix(1);
    }
  }
  return plain;
}

absl::Status BadValue(std::string_view text, const std::string& complaint) {
  constexpr size_t kLongestShown = 60;
  if (text.empty()) return absl::InvalidArgumentError("the value is missing");
  return absl::InvalidArgumentError(
      absl::StrCat("'", absl::CHexEscape(std::string(text.substr(0, kLongestShown))),
                   text.size() > kLongestShown ? "...' " : "' ", complaint));
}

absl::Status Located(std::string_view place, const absl::Status& status) {
  if (status.ok()) return status;
  absl::Status located(status.code(), absl::StrCat(std::string(place), ": ", status.message()));
  status.ForEachPayload(
      [&](absl::string_view key, const absl::Cord& value) { located.SetPayload(key, value); });
  return located;
}

}  // namespace kerneltd::cli
