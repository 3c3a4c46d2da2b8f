#ifndef CLIENT_CLI_FILES_H_
#define CLIENT_CLI_FILES_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/arguments.h"
#include "client/csv/csv_table.h"
#include "client/csv/times.h"

namespace kerneltd::cli {

// Everywhere here, the path "-" is standard input or output.

absl::StatusOr<std::string> ReadFile(const std::string& path);

// Drops a UTF-8 byte-order mark.
absl::StatusOr<std::string> ReadTextFile(const std::string& path);

// A file that is already there stays whole until the new one is.
absl::Status WriteFile(const std::string& path, std::string_view bytes);

absl::StatusOr<CsvTable> ReadCsvFile(const std::string& path,
                                     const CsvTable::RequiredColumns& required);

// The flags that settle what a CSV file leaves in doubt.
Flag DecimalFlag();
Flag DateOrderFlag();

// What DecimalFlag says, or else what the numbers in `columns` show.
DecimalMark ChooseDecimalMark(const Arguments& arguments, const CsvTable& table,
                              const std::vector<size_t>& columns);

// Returns the numbers in `columns`, row after row. An error names the line and the column.
absl::StatusOr<std::vector<double>> ReadNumbers(const CsvTable& table,
                                                const std::vector<size_t>& columns,
                                                DecimalMark mark, NumberParser parse);

// Returns `status` with the line of `row` and the name of `column` before its message.
absl::Status AtCell(const CsvTable& table, size_t row, size_t column, const absl::Status& status);
absl::Status AtRow(const CsvTable& table, size_t row, const absl::Status& status);

}  // namespace kerneltd::cli

#endif  // CLIENT_CLI_FILES_H_
