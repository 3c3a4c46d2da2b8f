#ifndef CLIENT_CSV_DATES_H_
#define CLIENT_CSV_DATES_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace kerneltd::cli {

// The Python package reads the same dates: tests/client/python/test_dates.py holds both to one
// table of cases.

// Settles only dates such as 03/04/2027, which read both ways.
enum class DateOrder { kUnknown, kDayFirst, kMonthFirst };

// Reads a date as people and spreadsheets write it and returns it as 2027-12-17. With a time of day
// and a zone it returns an RFC 3339 timestamp; midnight with no zone is a plain date. "today" is
// the local date, and "now" is a timestamp.
absl::StatusOr<std::string> ParseDate(std::string_view text, DateOrder order);

// Returns `text` without any time of day and zone.
std::string_view DayPart(std::string_view text);

// The order that `text` proves, as 12/17/2027 does. kUnknown for any other text.
DateOrder OrderShownBy(std::string_view text);

// Whether a date from ParseDate has a time of day.
inline bool IsTimestamp(std::string_view date) { return date.find(':') != std::string_view::npos; }

}  // namespace kerneltd::cli

#endif  // CLIENT_CSV_DATES_H_
