#include "client/csv/times.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "client/csv/text.h"
#include "core/support/status_macros.h"

namespace kerneltd::cli {
namespace {

constexpr char kDateFormat[] = "%Y-%m-%d";
constexpr char kDateAdvice[] = "write YYYY-MM-DD, or for a file pass --date_order=dmy or mdy";
// No contract runs this long, and a spreadsheet's count of days since 1900 is far above it.
constexpr double kMostYears = 1000;

// Whether `text` is `pattern` with a digit for each 0.
bool HasShape(std::string_view text, std::string_view pattern) {
  return std::ranges::equal(text, pattern, [](char c, char wanted) {
    return wanted == '0' ? absl::ascii_isdigit(c) : c == wanted;
  });
}

bool IsIsoDate(std::string_view text) { return HasShape(text, "0000-00-00"); }

// Returns the ISO form of `text` if it is a real date in this format.
std::optional<std::string> ReadAs(const char* format, const std::string& text) {
  absl::Time time;
  if (!absl::ParseTime(format, text, &time, nullptr)) return std::nullopt;
  // %Y takes any number of digits, and would read 17/12/27 as the year 27.
  std::string date = absl::FormatTime(kDateFormat, time, absl::UTCTimeZone());
  return IsIsoDate(date) ? std::optional(std::move(date)) : std::nullopt;
}

// Spreadsheets and pandas write a plain date with the time of midnight.
std::string_view WithoutMidnight(std::string_view text) {
  for (const std::string_view midnight : {" 00:00:00", "T00:00:00", " 00:00:00.000", " 00:00",
                                          " 0:00", " 0:00:00", " 12:00:00 AM", " 12:00 AM"}) {
    if (RemoveSuffix(text, midnight)) break;
  }
  return text;
}

// Reads 17/12/2027 or 12/17/2027, from `fields` with a space between the three.
absl::StatusOr<std::string> ReadNumericDate(std::string_view text, const std::string& fields,
                                            DateOrder order) {
  // No country writes the month first with points between.
  if (order == DateOrder::kUnknown && text.find('.') != std::string_view::npos) {
    order = DateOrder::kDayFirst;
  }
  const bool told = order != DateOrder::kUnknown;
  std::optional<std::string> day_first = ReadAs("%d %m %Y", fields);
  std::optional<std::string> month_first = ReadAs("%m %d %Y", fields);
  if (!day_first && !month_first) {
    day_first = ReadAs("%d %m %y", fields);
    month_first = ReadAs("%m %d %y", fields);
    if (!told && (day_first || month_first)) {
      return BadValue(text, std::string("is ambiguous: any part may be the year; ") + kDateAdvice);
    }
  }
  if (order == DateOrder::kDayFirst) month_first.reset();
  if (order == DateOrder::kMonthFirst) day_first.reset();
  if (day_first && month_first && *day_first != *month_first) {
    return BadValue(
        text, std::string("is ambiguous: the day or the month may come first; ") + kDateAdvice);
  }
  if (day_first || month_first) return day_first ? *day_first : *month_first;
  return BadValue(text, "is not a date such as 2027-12-17, or a timestamp with a time zone");
}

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
    if (IsIsoDate(word)) {
      times.emplace_back(std::string(word));
      continue;
    }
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

absl::StatusOr<std::string> ParseDate(std::string_view text, DateOrder order) {
  // The server checks these against the calendar.
  if (IsIsoDate(text)) return std::string(text);
  std::string date(WithoutMidnight(text));
  if (PlainName(date) == "today") {
    return absl::FormatTime(kDateFormat, absl::Now(), absl::LocalTimeZone());
  }
  if (PlainName(date) == "now") {
    return absl::FormatTime(absl::RFC3339_sec, absl::Now(), absl::UTCTimeZone());
  }
  if (date.size() > 10 && IsIsoDate(date.substr(0, 10)) && date.find(':') != std::string::npos) {
    date[10] = 'T';
    if (ReadAs(absl::RFC3339_full, date)) return date;
    return BadValue(text, "is not a timestamp with a time zone, such as 2027-12-17T16:00:00-05:00");
  }
  if (HasShape(date, "00000000")) date.insert(6, " ").insert(4, " ");
  std::ranges::replace_if(
      date, [](char c) { return std::string_view("/-.,").find(c) != std::string_view::npos; }, ' ');
  // A space in a format also matches nothing, which would let 2027 pass for a whole date.
  if (SplitAtAny(date, " ").size() != 3 && std::ranges::none_of(date, absl::ascii_isalpha)) {
    date.clear();
  }
  for (const char* format :
       {"%Y %m %d", "%d %b %Y", "%b %d %Y", "%d %b %y", "%Y %b %d", "%a %d %b %Y", "%a %b %d %Y"}) {
    if (std::optional<std::string> iso = ReadAs(format, date)) return *std::move(iso);
  }
  return ReadNumericDate(text, date, order);
}

absl::StatusOr<YearsOrDate> ParseTime(std::string_view text, const Notation& notation) {
  if (!IsIsoDate(text) && !HasShape(text, "00000000")) {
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
