#ifndef CLIENT_CSV_TIMES_H_
#define CLIENT_CSV_TIMES_H_

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "client/csv/numbers.h"

namespace kerneltd::cli {

// Settles only dates such as 03/04/2027, which read both ways.
enum class DateOrder { kUnknown, kDayFirst, kMonthFirst };

// How a file, or the command line, writes its values.
struct Notation {
  DecimalMark decimal = DecimalMark::kPoint;
  DateOrder date_order = DateOrder::kUnknown;
};

// Years from the valuation date, or a date or timestamp as the API writes them.
using YearsOrDate = std::variant<double, std::string>;

// Reads a date as people and spreadsheets write it and returns it as 2027-12-17. An RFC 3339
// timestamp stays one. "today" is the local date, and "now" is a timestamp.
absl::StatusOr<std::string> ParseDate(std::string_view text, DateOrder order);

absl::StatusOr<YearsOrDate> ParseTime(std::string_view text, const Notation& notation);

// Reads times separated by spaces, semicolons, bars or, where that is not in doubt, commas.
absl::StatusOr<std::vector<YearsOrDate>> ParseTimes(std::string_view text,
                                                    const Notation& notation);

}  // namespace kerneltd::cli

#endif  // CLIENT_CSV_TIMES_H_
