#ifndef CLIENT_CLI_TABLES_QUERY_ROWS_H_
#define CLIENT_CLI_TABLES_QUERY_ROWS_H_

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/arguments.h"
#include "client/cli/tables/table_reader.h"
#include "client/client.h"
#include "client/csv/columns.h"

namespace kerneltd::cli {

// The spots or states that a query asks about.
struct QueryRows {
  // Row after row.
  std::vector<double> numbers;
  // Set if they came from a file.
  std::optional<CsvSource> source;
};

// The flags that every query on a stored model has, and the model that they name.
std::vector<Flag> ModelFlags();
absl::StatusOr<v1::Model> ChosenModel(const Client& client, const Arguments& arguments);

// Reads rows of one number for each column that `kind` requires: from "[FILE]", or else from
// `flag`. Empty if neither was given.
absl::StatusOr<QueryRows> ReadQueryRows(const Arguments& arguments, const std::string& flag,
                                        const TableKind& kind, NumberParser parse);

// Copies the entries of `part`, a reply's column for `rows`, to their places among `count` rows.
template <typename Field>
void Place(const Field& part, const std::vector<size_t>& rows, size_t count, Field& whole) {
  const size_t width = part.size() / rows.size();
  whole.Resize(static_cast<int>(count * width), {});
  for (size_t i = 0; i < rows.size(); ++i) {
    std::copy_n(part.begin() + i * width, width, whole.begin() + rows[i] * width);
  }
}

// Returns a refusal of the server's with the file's line before it, if it names one of `rows`.
absl::Status WithLine(const QueryRows& rows, const absl::Status& refusal);

}  // namespace kerneltd::cli

#endif  // CLIENT_CLI_TABLES_QUERY_ROWS_H_
