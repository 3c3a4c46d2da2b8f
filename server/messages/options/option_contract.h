#ifndef SERVER_MESSAGES_OPTIONS_OPTION_CONTRACT_H_
#define SERVER_MESSAGES_OPTIONS_OPTION_CONTRACT_H_

#include "absl/status/statusor.h"
#include "core/options/option_problem.h"
#include "kerneltd/v1/option.pb.h"
#include "server/messages/options/option_calendar.h"

namespace kerneltd {

// Validates a contract on this many assets and resolves its schedule.
absl::StatusOr<Contract> ParseContract(const v1::Contract& message, const OptionCalendar& calendar,
                                       int assets);

}  // namespace kerneltd

#endif  // SERVER_MESSAGES_OPTIONS_OPTION_CONTRACT_H_
