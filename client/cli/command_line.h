#ifndef CLIENT_CLI_COMMAND_LINE_H_
#define CLIENT_CLI_COMMAND_LINE_H_

#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/command.h"

namespace kerneltd::cli {

struct Invocation {
  // Null if the line asked for help or the version, which has then been printed.
  const Command* command = nullptr;
  // The command's flags and the common ones.
  Arguments arguments;
};

// `words` follow the program's name. `common` flags may come before or after the command.
absl::StatusOr<Invocation> ReadCommandLine(std::vector<std::string> words,
                                           std::span<const Command> commands,
                                           const std::vector<Flag>& common,
                                           const std::string& footer);

}  // namespace kerneltd::cli

#endif  // CLIENT_CLI_COMMAND_LINE_H_
