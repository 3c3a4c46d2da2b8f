#ifndef CLIENT_CLI_TRANSITIONS_H_
#define CLIENT_CLI_TRANSITIONS_H_

#include <string>

#include "absl/status/statusor.h"
#include "client/cli/arguments.h"
#include "client/cli/table_reader.h"
#include "kerneltd/v1/markov.pb.h"

namespace kerneltd::cli {

// Reads a CSV file of observed transitions, leaving the discount unset.
//
// Each state variable has two columns, NAME and next_NAME (or NAME_next). The others are `reward`
// or `cost`, and optionally `action` and `terminal`. One bad row fails the whole file.
absl::StatusOr<v1::RecordedProblem> ReadTransitions(const std::string& path,
                                                    const Arguments& arguments,
                                                    TableReader& tables);

}  // namespace kerneltd::cli

#endif  // CLIENT_CLI_TRANSITIONS_H_
