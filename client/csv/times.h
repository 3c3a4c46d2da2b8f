#ifndef CLIENT_CSV_TIMES_H_
#define CLIENT_CSV_TIMES_H_

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "client/csv/dates.h"
#include "client/csv/numbers.h"

namespace kerneltd::cli {

// How a file, or the command line, writes its values.
struct Notation {
  DecimalMark decimal = DecimalMark::kPoint;
  DateOrder date_order = DateOrder::kUnknown;
};

// Years from the valuation date, or a date or timestamp as the API writes them.
using YearsOrDate = std::variant<double, std::string>;

// Reads years, a tenor such as 3M, or what ParseDate does.
absl::StatusOr<YearsOrDate> ParseTime(std::string_view text, const Notation& notation);

// Reads times separated by spaces, semicolons, bars or, where that is not in doubt, commas.
absl::StatusOr<std::vector<YearsOrDate>> ParseTimes(std::string_view text,
                                                    const Notation& notation);

}  // namespace kerneltd::cli

#endif  // CLIENT_CSV_TIMES_H_
