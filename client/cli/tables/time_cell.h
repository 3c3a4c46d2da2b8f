#ifndef CLIENT_CLI_TABLES_TIME_CELL_H_
#define CLIENT_CLI_TABLES_TIME_CELL_H_

#include <cstddef>

#include "absl/status/statusor.h"
#include "client/csv/csv_table.h"
#include "client/csv/times.h"

namespace kerneltd::cli {

// Reads a cell as ParseTime does, except that a number counts days, weeks or months if its heading
// says so, as "DTE" and "Maturity (months)" do. With `in_days`, a time of day is dropped.
absl::StatusOr<YearsOrDate> ReadTime(const CsvTable& table, size_t row, size_t column,
                                     const Notation& notation, bool in_days = false);

}  // namespace kerneltd::cli

#endif  // CLIENT_CLI_TABLES_TIME_CELL_H_
