#ifndef CLIENT_CLI_LOGS_LOG_EPISODES_H_
#define CLIENT_CLI_LOGS_LOG_EPISODES_H_

#include <cstddef>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/logs/log_columns.h"
#include "client/csv/csv_table.h"
#include "client/csv/numbers.h"

namespace kerneltd::cli {

// One step of the process, by the rows of a log that describe it.
struct LoggedStep {
  // Has the state, the action and the reward.
  size_t row = 0;
  // In a log with one row a step: the row whose state comes next, which a terminal step may lack.
  std::optional<size_t> next_row;
  bool terminal = false;
};

// Returns the steps in the order of their rows.
//
// With one row a step, a row leads to the next of its episode: by the step column if there is one,
// and else down the file. An episode also ends at a row that is terminal, done or truncated. Its
// last row is a step only if it is terminal and has a reward; with none, the step into it is the
// terminal one. Steps that repeat or leave a gap are refused.
absl::StatusOr<std::vector<LoggedStep>> FindSteps(const CsvTable& table, const LogColumns& columns,
                                                  DecimalMark mark);

}  // namespace kerneltd::cli

#endif  // CLIENT_CLI_LOGS_LOG_EPISODES_H_
