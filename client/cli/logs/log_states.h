#ifndef CLIENT_CLI_LOGS_LOG_STATES_H_
#define CLIENT_CLI_LOGS_LOG_STATES_H_

#include <cstddef>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/logs/log_columns.h"
#include "client/csv/csv_table.h"
#include "client/csv/numbers.h"

namespace kerneltd::cli {

// Reads a reward or a weight. Programs that step several environments at once print it as an array
// of one, such as [1.] or tensor(1.).
absl::StatusOr<double> ParseLoggedNumber(std::string_view cell, DecimalMark mark);

// The same for a truth. A blank is false.
absl::StatusOr<bool> ParseLoggedTruth(std::string_view cell);

// Reads the states of a log. A cell holds a number, true or false, or an array of them as programs
// print one: [0.5 -2. ], (3, False) or array([0.5, -2.], dtype=float32).
class StateReader {
 public:
  // The first row sets the arrays' lengths. `table` must have one, and outlive this.
  static absl::StatusOr<StateReader> Create(const CsvTable& table,
                                            const std::vector<LogColumns::State>& states,
                                            DecimalMark mark);

  // An array's entries are NAME_0, NAME_1 and so on.
  std::vector<std::string> Names() const;

  // Appends the entries of one of the `states` from a cell, which may be that of its next.
  absl::Status Append(size_t state, size_t row, size_t column, std::vector<double>& numbers) const;

 private:
  struct Variable {
    std::string name;
    bool is_array = false;
    size_t width = 1;
  };

  StateReader(const CsvTable& table, DecimalMark mark) : table_(&table), mark_(mark) {}

  const CsvTable* table_;
  DecimalMark mark_;
  std::vector<Variable> variables_;
};

}  // namespace kerneltd::cli

#endif  // CLIENT_CLI_LOGS_LOG_STATES_H_
