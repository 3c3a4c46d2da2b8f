#ifndef CLIENT_CLI_QUERY_ROWS_H_
#define CLIENT_CLI_QUERY_ROWS_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/arguments.h"
#include "client/cli/table_reader.h"
#include "client/csv/columns.h"

namespace kerneltd::cli {

// The spots or states that a query asks about.
struct QueryRows {
  // Row after row.
  std::vector<double> numbers;
  // Set if they came from a file.
  std::optional<CsvSource> source;
};

// The flags that every query on a stored model has.
std::vector<Flag> ModelFlags();

// Reads rows of one number for each column that `kind` requires: from "[FILE]", or else from
// `flag`. Empty if neither was given.
absl::StatusOr<QueryRows> ReadQueryRows(const Arguments& arguments, const std::string& flag,
                                        const TableKind& kind, NumberParser parse);

// Returns a refusal of the server's with the file's line before it, if it names one of `rows`.
absl::Status WithLine(const QueryRows& rows, const absl::Status& refusal);

}  // namespace kerneltd::cli

#endif  // CLIENT_CLI_QUERY_ROWS_H_
