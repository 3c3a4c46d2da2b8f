#ifndef SERVER_MESSAGES_ACTION_TYPOS_H_
#define SERVER_MESSAGES_ACTION_TYPOS_H_

#include <span>
#include <string>

#include "absl/status/status.h"
#include "core/markov/recorded_rows.h"

namespace kerneltd {

// INVALID_ARGUMENT if a recorded action that only a few rows take is one slip of the keyboard from
// a common one, as "hlod" is from "hold", and those rows could all be the common one's. A row that
// earns or moves as none of the common action's does shows a real action.
absl::Status CheckNoMistypedAction(std::span<const std::string> names, const RecordedRows& rows);

}  // namespace kerneltd

#endif  // SERVER_MESSAGES_ACTION_TYPOS_H_
