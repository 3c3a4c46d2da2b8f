#ifndef CLIENT_CLI_LOGS_TRANSITIONS_H_
#define CLIENT_CLI_LOGS_TRANSITIONS_H_

#include <string>

#include "absl/status/statusor.h"
#include "client/cli/arguments.h"
#include "client/cli/tables/table_reader.h"
#include "kerneltd/v1/markov.pb.h"

namespace kerneltd::cli {

// Reads a CSV log or table of transitions, leaving the discount unset. One bad row fails the whole
// file. Says on standard error how the columns were read, and how often each action is taken, so
// that a mistyped one shows.
absl::StatusOr<v1::RecordedProblem> ReadTransitions(const std::string& path,
                                                    const Arguments& arguments,
                                                    TableReader& tables);

}  // namespace kerneltd::cli

#endif  // CLIENT_CLI_LOGS_TRANSITIONS_H_
