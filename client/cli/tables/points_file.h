#ifndef CLIENT_CLI_TABLES_POINTS_FILE_H_
#define CLIENT_CLI_TABLES_POINTS_FILE_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/arguments.h"
#include "client/cli/tables/table_reader.h"

namespace kerneltd::cli {

// Returns a list for each time that a curve's flag or --dividends was given: the points typed, or
// those of the file that it names. `valuation_date` is empty if it is not known yet.
absl::StatusOr<std::vector<std::vector<Point>>> ReadPoints(const Flag& flag,
                                                           const Arguments& arguments,
                                                           TableReader& tables,
                                                           const std::string& valuation_date);

}  // namespace kerneltd::cli

#endif  // CLIENT_CLI_TABLES_POINTS_FILE_H_
