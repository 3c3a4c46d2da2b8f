#include "client/cli/tables/time_cell.h"

#include <optional>
#include <string>
#include <string_view>

#include "client/cli/tables/csv_input.h"
#include "proto/text/tenor.h"

namespace kerneltd::cli {
namespace {

// A number this large is a date, such as 20271217.
constexpr double kLeastDate = 1e7;

// In years.
std::optional<double> UnitOf(std::string_view heading) {
  const std::string key = HeadingKey(heading);
  const auto has = [&](const char* word) { return key.find(word) != std::string::npos; };
  if (has("days") || key == "dte") return ParseTenor("1D");
  if (has("week")) return ParseTenor("1W");
  return has("month") ? ParseTenor("1M") : std::nullopt;
}

}  // namespace

absl::StatusOr<YearsOrDate> ReadTime(const CsvTable& table, size_t row, size_t column,
                                     const Notation& notation, bool in_days) {
  const auto parse = [&](std::string_view cell) -> absl::StatusOr<YearsOrDate> {
    if (const std::optional<double> unit = UnitOf(table.header()[column])) {
      const absl::StatusOr<double> count = ParseAmount(cell, notation.decimal);
      if (count.ok() && *count < kLeastDate) return *count * *unit;
    }
    return ParseTime(in_days ? DayPart(cell) : cell, notation);
  };
  return ReadCell(table, row, column, parse);
}

}  // namespace kerneltd::cli
