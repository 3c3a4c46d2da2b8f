#ifndef CLIENT_CLI_LOGS_LOG_COLUMNS_H_
#define CLIENT_CLI_LOGS_LOG_COLUMNS_H_

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/csv/csv_table.h"

namespace kerneltd::cli {

// The section of usual_names.txt.
inline constexpr char kLogSection[] = "transitions";

// The part that each column of a log of transitions plays.
struct LogColumns {
  struct State {
    std::string name;
    size_t column = 0;
    // Absent for every state in a log with one row a step, and for none in any other.
    std::optional<size_t> next;
  };

  bool has_one_row_a_step() const { return !states.front().next; }

  // At least one.
  std::vector<State> states;
  // Exactly one of these two, and at most one of the next two.
  std::optional<size_t> reward, cost;
  std::optional<size_t> probability, weight;
  std::optional<size_t> action;
  // The process ended; it ended or was cut off; it was cut off.
  std::optional<size_t> terminal, done, truncated;
  // An episode starts at the row.
  std::optional<size_t> is_first;
  std::optional<size_t> episode, step;

  // For the user: which column was read as what.
  std::string description;
};

// The state is in `state_columns` or, if that is empty, in each column that has a partner such as
// next_x. Refuses a filled column that plays no part and is not bookkeeping, since leaving out a
// part of the state or the end of an episode would train another problem.
absl::StatusOr<LogColumns> FindLogColumns(const CsvTable& table,
                                          const std::vector<std::string>& state_columns);

}  // namespace kerneltd::cli

#endif  // CLIENT_CLI_LOGS_LOG_COLUMNS_H_
