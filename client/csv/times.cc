#include "client/csv/times.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "client/csv/text.h"
#include "core/support/status_macros.h"
#include "proto/text/tenor.h"

namespace kerneltd::cli {
namespace {

// No contract runs this long, and a spreadsheet's count of days since 1900 is far above it.
constexpr double kMostYears = 1000;

// Whether `text` is `pattern` with a digit for each 0.
bool HasShape(std::string_view text, std::string_view pattern) {
  return std::ranges::equal(text, pattern, [](char c, char wanted) {
    return wanted == '0' ? absl::ascii_isdigit(c) : c == wanted;
  });
}

bool IsIsoDate(std::string_view text) { return HasShape(text, "0000-00-00"); }

// Reads the times in `text`, which has no semicolons or bars, onto the end of `times`.
absl::Status AppendTimes(std::string_view text, const Notation& notation,
                         std::vector<YearsOrDate>& times) {
  // "17 Dec 2027" and "2027-12-17 00:00:00" are one time each, but "1 2 3" is three.
  if (std::ranges::any_of(text, [](char c) { return absl::ascii_isalpha(c) || c == ':'; })) {
    if (auto date = ParseDate(text, notation.date_order); date.ok()) {
      times.emplace_back(*std::move(date));
      return absl::OkStatus();
    }
  }
  const bool commas_separate =
      notation.decimal == DecimalMark::kPoint || notation.decimal == DecimalMark::kLikelyPoint;
  const std::vector<std::string_view> words = SplitAtAny(text, " \t\r\n");
  if (times.empty()) times.reserve(words.size());
  for (std::string_view word : words) {
    RemoveSuffix(word, ",");
    const bool decimal_comma = !commas_separate && word.find(',') != std::string_view::npos &&
                               ParseNumber(word, DecimalMark::kComma).ok();
    if (decimal_comma && notation.decimal == DecimalMark::kUnknown && !word.starts_with("0,")) {
      return BadValue(word,
                      "is ambiguous: it may be one time or two; pass --decimal=point or "
                      "--decimal=comma");
    }
    for (const std::string_view piece : SplitAtAny(word, decimal_comma ? "" : ",")) {
      KTD_ASSIGN_OR_RETURN(times.emplace_back(), ParseTime(piece, notation));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<YearsOrDate> ParseTime(std::string_view text, const Notation& notation) {
  // The server checks these against the calendar.
  if (IsIsoDate(text)) return std::string(text);
  if (const std::optional<double> tenor = ParseTenor(text)) return *tenor;
  if (!HasShape(text, "00000000")) {
    const absl::StatusOr<double> years = ParseAmount(text, notation.decimal);
    if (years.ok() && *years > kMostYears) {
      return BadValue(text, "is too many years; if it is a date, write it as YYYY-MM-DD");
    }
    if (years.ok()) return *years;
    // It is a number, but which one is in doubt.
    if (ParseNumber(text, DecimalMark::kPoint).ok()) return years.status();
  }
  KTD_ASSIGN_OR_RETURN(std::string date, ParseDate(text, notation.date_order));
  return date;
}

absl::StatusOr<std::vector<YearsOrDate>> ParseTimes(std::string_view text,
                                                    const Notation& notation) {
  std::vector<YearsOrDate> times;
  for (const std::string_view part : SplitAtAny(text, ";|")) {
    KTD_RETURN_IF_ERROR(AppendTimes(part, notation, times));
  }
  return times;
}

}  // namespace kerneltd::cli
