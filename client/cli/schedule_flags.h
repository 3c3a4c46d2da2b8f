#ifndef CLIENT_CLI_SCHEDULE_FLAGS_H_
#define CLIENT_CLI_SCHEDULE_FLAGS_H_

#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "client/cli/arguments.h"
#include "kerneltd/v1/option.pb.h"

namespace kerneltd::cli {

// When an option may be exercised.
std::vector<Flag> ScheduleFlags();
// A schedule that the flags give replaces that of `contract`.
absl::Status ApplyScheduleFlags(const Arguments& arguments, v1::Contract& contract);

// Reads a style as --exercise or a cell has it. An error if `contract` has another schedule.
absl::Status ApplyExercise(std::string_view style, v1::Contract& contract);
bool HasSchedule(const v1::Contract& contract);

}  // namespace kerneltd::cli

#endif  // CLIENT_CLI_SCHEDULE_FLAGS_H_
