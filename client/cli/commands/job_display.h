#ifndef CLIENT_CLI_COMMANDS_JOB_DISPLAY_H_
#define CLIENT_CLI_COMMANDS_JOB_DISPLAY_H_

#include <string>

#include "absl/status/status.h"
#include "client/cli/arguments.h"
#include "client/client.h"

namespace kerneltd::cli {

absl::Status PrintJob(const Arguments& arguments, const v1::Job& job);

// Waits for the job, with a progress bar if standard error is a terminal, and then prints it.
absl::Status FollowJob(const Client& client, const Arguments& arguments, const std::string& id);

}  // namespace kerneltd::cli

#endif  // CLIENT_CLI_COMMANDS_JOB_DISPLAY_H_
