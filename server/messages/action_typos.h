#ifndef SERVER_MESSAGES_ACTION_TYPOS_H_
#define SERVER_MESSAGES_ACTION_TYPOS_H_

#include <cstddef>
#include <span>
#include <string>

#include "absl/status/status.h"

namespace kerneltd {

// INVALID_ARGUMENT if a recorded action that only a few rows take is one slip of the keyboard from
// a common one, as "hlod" is from "hold". Those rows would otherwise speak for a new action in
// every state. `rows` counts those that take each of `names`.
absl::Status CheckNoMistypedAction(std::span<const std::string> names,
                                   std::span<const size_t> rows);

}  // namespace kerneltd

#endif  // SERVER_MESSAGES_ACTION_TYPOS_H_
