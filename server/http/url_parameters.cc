#include "server/http/url_parameters.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/support/status_macros.h"
#include "server/messages/invalid_field.h"

namespace kerneltd {
namespace {

// No error quotes the text, which may be a token.
absl::StatusOr<std::string> Decode(absl::string_view encoded) {
  std::string text;
  for (size_t at = 0; at < encoded.size(); ++at) {
    if (encoded[at] != '%') {
      text += encoded[at];
      continue;
    }
    const absl::string_view digits = encoded.substr(at + 1, 2);
    if (std::ranges::count_if(digits, absl::ascii_isxdigit) != 2) {
      return absl::InvalidArgumentError("the URL has a % that two hex digits do not follow");
    }
    text += absl::HexStringToBytes(digits);
    at += 2;
  }
  absl::StripAsciiWhitespace(&text);
  if (!std::ranges::all_of(text, absl::ascii_isprint)) {
    return absl::InvalidArgumentError("the URL's parameters must be printable ASCII");
  }
  return text;
}

absl::StatusOr<double> ParseNumber(absl::string_view name, absl::string_view text) {
  double number = 0;
  if (absl::SimpleAtod(text, &number) && std::isfinite(number)) return number;
  return InvalidField(name, Quoted(text),
                      "it must be a finite number with a decimal point, such as 101.5");
}

}  // namespace

absl::StatusOr<UrlParameters> UrlParameters::Parse(absl::string_view query) {
  UrlParameters parameters;
  for (const absl::string_view pair : absl::StrSplit(query, '&', absl::SkipEmpty())) {
    const std::pair<absl::string_view, absl::string_view> parts =
        absl::StrSplit(pair, absl::MaxSplits('=', 1));
    KTD_ASSIGN_OR_RETURN(const std::string name, Decode(parts.first));
    KTD_ASSIGN_OR_RETURN(std::string value, Decode(parts.second));
    if (!parameters.values_.emplace(absl::AsciiStrToLower(name), std::move(value)).second) {
      return absl::InvalidArgumentError(absl::StrCat("the parameter ", name, " is given twice"));
    }
  }
  return parameters;
}

std::optional<std::string> UrlParameters::Text(absl::string_view name) {
  auto entry = values_.extract(asked_for_.emplace_back(name));
  if (entry.empty()) return std::nullopt;
  return std::move(entry.mapped());
}

absl::StatusOr<std::optional<uint32_t>> UrlParameters::Index(absl::string_view name) {
  const std::optional<std::string> text = Text(name);
  if (!text) return std::nullopt;
  if (uint32_t index = 0; absl::SimpleAtoi(*text, &index)) return index;
  return InvalidField(name, Quoted(*text), "it must be a whole number from 0");
}

absl::StatusOr<std::optional<double>> UrlParameters::Number(absl::string_view name) {
  const std::optional<std::string> text = Text(name);
  if (!text) return std::nullopt;
  return ParseNumber(name, *text);
}

absl::StatusOr<std::vector<double>> UrlParameters::Numbers(absl::string_view name) {
  const std::optional<std::string> text = Text(name);
  std::vector<double> numbers;
  if (!text) return numbers;
  for (const absl::string_view item : absl::StrSplit(*text, ',')) {
    KTD_ASSIGN_OR_RETURN(numbers.emplace_back(), ParseNumber(name, item));
  }
  return numbers;
}

absl::Status UrlParameters::CheckAllTaken() const {
  if (values_.empty()) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat("the parameter ", values_.begin()->first,
                                                 " is not known here; this route takes ",
                                                 absl::StrJoin(asked_for_, ", ")));
}

}  // namespace kerneltd
