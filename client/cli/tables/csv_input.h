#ifndef CLIENT_CLI_TABLES_CSV_INPUT_H_
#define CLIENT_CLI_TABLES_CSV_INPUT_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/arguments.h"
#include "client/csv/csv_table.h"
#include "client/csv/times.h"

namespace kerneltd::cli {

// What --decimal says, or else what the numbers in `columns` show.
DecimalMark ChooseDecimalMark(const Arguments& arguments, const CsvTable& table,
                              const std::vector<size_t>& columns);

// What --date_order says, or else what the dates in `columns` show.
DateOrder ChooseDateOrder(const Arguments& arguments, const CsvTable& table,
                          const std::vector<size_t>& columns);

// Whether there is such a column, and its cell is not blank.
bool IsFilled(const CsvTable& table, size_t row, std::optional<size_t> column);

// Returns the numbers in `columns`, row after row. Under a heading such as "Rate (%)" they are
// percentages. An error names the line and the column.
absl::StatusOr<std::vector<double>> ReadNumbers(const CsvTable& table,
                                                const std::vector<size_t>& columns,
                                                DecimalMark mark, NumberParser parse);

// The same for one cell, or nothing unless it IsFilled.
absl::StatusOr<std::optional<double>> ReadFigure(const CsvTable& table, size_t row,
                                                 std::optional<size_t> column, NumberParser parse,
                                                 DecimalMark mark);

// Protocol Buffers refuses any other string, with a message that names no line.
absl::Status CheckUtf8(std::string_view text);

// Refuses a last row that is labelled as a total or an average, which would pass for one more row.
absl::Status CheckNoTotalRow(const CsvTable& table);

// "Level as strike, expiry" and so on, for the columns that were read.
std::string DescribeColumns(const CsvTable& table, std::vector<size_t> columns);

// Says on standard error how the columns were read, if any goes by a name that is not its heading.
void ReportRenamedColumns(const std::string& path, const CsvTable& table,
                          const std::vector<size_t>& columns);

// Returns `status` with the line of `row` and the name of `column` before its message.
absl::Status AtCell(const CsvTable& table, size_t row, size_t column, const absl::Status& status);
absl::Status AtRow(const CsvTable& table, size_t row, const absl::Status& status);

// Returns `status` with the file's name before its message.
absl::Status InFile(const std::string& path, const absl::Status& status);

// Returns what `parse` makes of a cell and `settings`, or its error with the cell's place.
template <typename Parse, typename... Settings>
auto ReadCell(const CsvTable& table, size_t row, size_t column, Parse parse,
              const Settings&... settings) {
  auto value = parse(table.cell(row, column), settings...);
  if (!value.ok()) value = AtCell(table, row, column, value.status());
  return value;
}

}  // namespace kerneltd::cli

#endif  // CLIENT_CLI_TABLES_CSV_INPUT_H_
