#ifndef CLIENT_CLI_COMMAND_H_
#define CLIENT_CLI_COMMAND_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "client/cli/arguments.h"

namespace kerneltd {
class Client;
}  // namespace kerneltd

namespace kerneltd::cli {

// One subcommand of `ktd`.
struct Command {
  std::string name;
  std::string summary;
  std::vector<Flag> flags;
  // Shown below the flags.
  std::string examples;
  // Prints the result on standard output.
  absl::Status (*run)(const Client& client, const Arguments& arguments) = nullptr;
};

// Joins lists of flags.
inline std::vector<Flag> operator+(std::vector<Flag> flags, const std::vector<Flag>& more) {
  flags.insert(flags.end(), more.begin(), more.end());
  return flags;
}

// The error of a command that has written its good rows and reported its bad ones.
inline absl::Status SomeRowsFailed(const std::string& message) {
  absl::Status status = absl::InvalidArgumentError(message);
  status.SetPayload("some_rows_failed", {});
  return status;
}
inline bool IsSomeRowsFailed(const absl::Status& status) {
  return status.GetPayload("some_rows_failed").has_value();
}

Command TrainCommand();
Command PriceCommand();
Command RegionsCommand();
Command EvaluateCommand();
Command SimulateCommand();
Command ChainCommand();
Command CalibrateCommand();
std::vector<Command> JobCommands();
std::vector<Command> ModelCommands();

}  // namespace kerneltd::cli

#endif  // CLIENT_CLI_COMMAND_H_
