#ifndef PROTO_TEXT_TENOR_H_
#define PROTO_TEXT_TENOR_H_

#include <optional>
#include <string_view>

namespace kerneltd {

// Reads 10D, 2W, 3M, 1.5Y, "6 Mo", "2 years" or ON (overnight) as years. A day is 1/365 of a year
// and a month is 1/12, whatever the calendar.
std::optional<double> ParseTenor(std::string_view text);

}  // namespace kerneltd

#endif  // PROTO_TEXT_TENOR_H_
