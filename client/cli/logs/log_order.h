#ifndef CLIENT_CLI_LOGS_LOG_ORDER_H_
#define CLIENT_CLI_LOGS_LOG_ORDER_H_

#include <vector>

#include "absl/status/status.h"
#include "client/cli/logs/log_columns.h"
#include "client/cli/logs/log_episodes.h"
#include "client/csv/csv_table.h"

namespace kerneltd::cli {

// For `steps` that were joined in the file's order. Refuses them if the log's bookkeeping speaks
// against that: a time or a date falls, as when the newest row is first, or an id repeats.
absl::Status CheckFileOrder(const CsvTable& table, const LogColumns& columns,
                            const std::vector<LoggedStep>& steps);

}  // namespace kerneltd::cli

#endif  // CLIENT_CLI_LOGS_LOG_ORDER_H_
