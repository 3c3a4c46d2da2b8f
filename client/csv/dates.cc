#include "client/csv/dates.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/time/civil_time.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "client/csv/text.h"
#include "core/support/status_macros.h"

namespace kerneltd::cli {
namespace {

using Words = std::vector<std::string>;

constexpr char kAdvice[] = "; write YYYY-MM-DD, or for a file pass --date_order=dmy or mdy";
constexpr std::array<std::string_view, 12> kMonths = {
    "january", "february", "march",     "april",   "may",      "june",
    "july",    "august",   "september", "october", "november", "december"};
constexpr std::array<std::string_view, 7> kWeekdays = {
    "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"};
// As in POSIX, 69 is 1969 and 68 is 2068.
constexpr int kFirstShortYear = 69;

// -1 unless `word` is from `least` to `most` digits.
int Digits(std::string_view word, size_t least, size_t most) {
  int number = -1;
  if (word.size() >= least && word.size() <= most &&
      std::ranges::all_of(word, absl::ascii_isdigit)) {
    std::from_chars(word.data(), word.data() + word.size(), number);
  }
  return number;
}

// The place from 1 of the name that `word` spells or shortens, or 0.
template <size_t kCount>
int PlaceAmong(const std::array<std::string_view, kCount>& names, std::string_view word) {
  const auto found = std::ranges::find_if(names, [&](auto name) { return name.starts_with(word); });
  return word.size() < 3 || found == names.end() ? 0 : static_cast<int>(found - names.begin()) + 1;
}

// The runs of digits and of letters, in lower case and without a weekday. None unless the rest is
// what stands between the parts of a date.
Words DateWords(std::string_view text) {
  Words words;
  char previous = ' ';
  for (const char c : text) {
    if (absl::ascii_isalnum(c)) {
      const bool same_run =
          absl::ascii_isalnum(previous) && absl::ascii_isdigit(previous) == absl::ascii_isdigit(c);
      (same_run ? words.back() : words.emplace_back()) += absl::ascii_tolower(c);
    } else if (std::string_view(" /-.,'").find(c) == std::string_view::npos) {
      return {};
    }
    previous = c;
  }
  if (!words.empty() && PlaceAmong(kWeekdays, words[0]) > 0) words.erase(words.begin());
  if (words.size() == 1 && Digits(words[0], 8, 8) >= 0) {
    return {words[0].substr(0, 4), words[0].substr(4, 2), words[0].substr(6)};
  }
  return words;
}

// Nothing if there is no such day.
std::optional<std::string> IsoDate(std::string_view year_word, std::string_view month_word,
                                   std::string_view day_word) {
  int year = Digits(year_word, 4, 4);
  if (const int brief = Digits(year_word, 2, 2); brief >= 0) {
    year = brief + (brief < kFirstShortYear ? 2000 : 1900);
  }
  const int month = std::max(Digits(month_word, 1, 2), PlaceAmong(kMonths, month_word));
  const int day = Digits(day_word, 1, 2);
  const absl::CivilDay civil(year, month, day);
  if (year < 1 || civil.month() != month || civil.day() != day) return std::nullopt;
  return absl::StrFormat("%04d-%02d-%02d", year, month, day);
}

// For three words of which the year is not plainly the first. Nothing if they are no date.
absl::StatusOr<std::optional<std::string>> YearLastDate(std::string_view text, const Words& words,
                                                        DateOrder order) {
  const auto day_first = IsoDate(words[2], words[1], words[0]);
  const auto month_first = IsoDate(words[2], words[0], words[1]);
  const auto either = day_first ? day_first : month_first;
  if (absl::ascii_isalpha(words[0][0]) || absl::ascii_isalpha(words[1][0])) return either;
  if (order == DateOrder::kMonthFirst) return month_first;
  // No country writes the month first with points between.
  if (order == DateOrder::kDayFirst || text.find('.') != std::string_view::npos) return day_first;
  if (either && IsoDate(words[0], words[1], words[2])) {
    return BadValue(text, std::string("is ambiguous: any part may be the year") + kAdvice);
  }
  if (month_first && month_first != either) {
    return BadValue(text,
                    std::string("is ambiguous: the day or the month may come first") + kAdvice);
  }
  return either;
}

absl::StatusOr<std::string> ParseDay(std::string_view text, DateOrder order) {
  const Words words = DateWords(text);
  std::optional<std::string> date;
  if (words.size() == 3 && Digits(words[0], 4, 4) >= 0) {
    date = IsoDate(words[0], words[1], words[2]);
  } else if (words.size() == 3) {
    KTD_ASSIGN_OR_RETURN(date, YearLastDate(text, words, order));
  }
  if (date) return *date;
  return BadValue(text, "is not a date such as 2027-12-17, or a timestamp with a time zone");
}

// Takes the zone off the end of `clock`, and returns it as RFC 3339 has it. Empty if there is none.
std::string TakeZone(std::string_view& clock) {
  for (const char* utc : {"z", "utc", "gmt"}) {
    if (RemoveSuffix(clock, utc)) return "Z";
  }
  const size_t sign = std::min(clock.find_first_of("+-"), clock.size());
  std::string zone(clock.substr(sign));
  clock = clock.substr(0, sign);
  if (zone.size() == sizeof("+05") - 1) zone += "00";
  if (zone.size() == sizeof("+0530") - 1) zone.insert(3, 1, ':');
  return zone;
}

// Reads 16:00, 16:00:00.25 or 4:00 pm, and returns it with hours, minutes and seconds.
std::optional<std::string> FullClock(std::string_view clock) {
  clock = Trim(clock);
  const bool afternoon = RemoveSuffix(clock, "pm");
  const bool twelve_hours = afternoon || RemoveSuffix(clock, "am");
  clock = Trim(clock);
  const size_t colon = clock.find(':');
  int hour = Digits(clock.substr(0, colon), 1, 2);
  if (colon == std::string_view::npos || hour < 0 || hour > (twelve_hours ? 12 : 23)) return {};
  if (twelve_hours) hour = hour % 12 + (afternoon ? 12 : 0);
  const std::string rest(clock.substr(colon));
  return absl::StrFormat("%02d%s%s", hour, rest, rest.size() == sizeof(":00") - 1 ? ":00" : "");
}

}  // namespace

std::string_view DayPart(std::string_view text) {
  if (!IsTimestamp(text)) return text;
  text = text.substr(0, text.find(':'));
  text = text.substr(0, text.find_last_not_of("0123456789") + 1);
  return text.substr(0, text.find_last_not_of("Tt, ") + 1);
}

absl::StatusOr<std::string> ParseDate(std::string_view text, DateOrder order) {
  if (text.size() <= sizeof("today") && PlainName(text) == "today") {
    return absl::FormatTime("%Y-%m-%d", absl::Now(), absl::LocalTimeZone());
  }
  if (text.size() <= sizeof("now") && PlainName(text) == "now") {
    return absl::FormatTime(absl::RFC3339_sec, absl::Now(), absl::UTCTimeZone());
  }
  if (!IsTimestamp(text)) return ParseDay(text, order);

  const std::string_view day_part = DayPart(text);
  KTD_ASSIGN_OR_RETURN(std::string day, ParseDay(day_part.empty() ? text : day_part, order));
  const std::string lower = absl::AsciiStrToLower(std::string(text.substr(day_part.size())));
  std::string_view rest = std::string_view(lower).substr(lower.find_first_not_of("t, "));
  const std::string zone = TakeZone(rest);
  const std::string clock = FullClock(rest).value_or("?");
  if (zone.empty() && clock.find_first_not_of("0:.") == std::string::npos) return day;
  std::string timestamp = day + "T" + clock + zone;
  if (absl::Time time; absl::ParseTime(absl::RFC3339_full, timestamp, &time, nullptr)) {
    return timestamp;
  }
  return BadValue(text, "is not a timestamp with a time zone, such as 2027-12-17T16:00-05:00");
}

DateOrder OrderShownBy(std::string_view text) {
  text = DayPart(text);
  // Points tell nothing of the dates that have slashes.
  if (text.find('.') != std::string_view::npos || !ParseDay(text, DateOrder::kUnknown).ok()) {
    return DateOrder::kUnknown;
  }
  if (!ParseDay(text, DateOrder::kMonthFirst).ok()) return DateOrder::kDayFirst;
  return ParseDay(text, DateOrder::kDayFirst).ok() ? DateOrder::kUnknown : DateOrder::kMonthFirst;
}

}  // namespace kerneltd::cli
