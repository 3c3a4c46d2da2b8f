#ifndef SERVER_MESSAGES_OPTIONS_OPTION_MESSAGES_H_
#define SERVER_MESSAGES_OPTIONS_OPTION_MESSAGES_H_

#include "absl/status/statusor.h"
#include "core/options/option_problem.h"
#include "kerneltd/v1/option.pb.h"

namespace kerneltd {

// Validates an option and resolves its dates. INVALID_ARGUMENT names the field, the value and the
// rule.
absl::StatusOr<OptionProblem> ParseOptionProblem(const v1::OptionProblem& message);

}  // namespace kerneltd

#endif  // SERVER_MESSAGES_OPTIONS_OPTION_MESSAGES_H_
